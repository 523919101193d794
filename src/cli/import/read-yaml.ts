import { parseYaml, type YamlFile } from "../../config/yaml-file.js";
import { bareName } from "./field-names.js";
import { isMapping, refuseFile, type Cell, type Fault, type Sheet } from "./row.js";

const SHAPE = 'The file must hold a list of tasks, by itself or under "tasks".';

const cellsAt = (yaml: YamlFile, path: PropertyKey[], mapping: Record<string, unknown>): Cell[] =>
  Object.entries(mapping).map(([name, value]) => ({ name, value, line: yaml.lineOf([...path, name]) }));

/** JSON is YAML too, and reading it so gives each value its line. */
export function readYaml(text: string, file: string): Sheet {
  // Every value stays the text that was written, so that the key 1.10 and the command `true` survive.
  const yaml = parseYaml(text, file, { schema: "failsafe", customTags: ["null"] });
  const sheet: Sheet = { rows: [], defaults: [], notes: [] };
  const faults: Fault[] = [];

  const addTasks = (path: PropertyKey[], list: unknown): void => {
    if (!Array.isArray(list)) {
      if (list !== null) faults.push({ line: yaml.lineOf(path), text: SHAPE });
      return;
    }
    for (const [index, item] of list.entries()) {
      const line = yaml.lineOf([...path, index]);
      if (isMapping(item)) sheet.rows.push({ line, cells: cellsAt(yaml, [...path, index], item) });
      else if (item !== null)
        faults.push({ line, text: 'A task must have fields, such as "title: Fix the build".' });
    }
  };

  const top = isMapping(yaml.value) ? cellsAt(yaml, [], yaml.value) : [];
  if (!top.some(({ name }) => bareName(name) === "tasks")) addTasks([], yaml.value);
  else {
    for (const { name, value, line } of top) {
      if (bareName(name) === "tasks") addTasks([name], value);
      else if (bareName(name) === "defaults" && (isMapping(value) || value === null)) {
        sheet.defaults = cellsAt(yaml, [name], value ?? {});
      } else if (!name.startsWith("x-")) {
        faults.push({
          line,
          text: `Beside "tasks" there may only be "defaults", with fields. Remove "${name}".`,
        });
      }
    }
  }
  if (faults.length > 0) throw refuseFile(file, faults);
  return sheet;
}
