import * as Radix from "@radix-ui/react-dropdown-menu";
import { Ellipsis, type LucideIcon } from "lucide-react";
import { useRef, type ReactNode } from "react";

export interface MenuItem {
  label: string;
  icon: LucideIcon;
  onSelect: () => void;
}

export function Menu({ label, items }: { label: string; items: MenuItem[] }): ReactNode {
  const chosen = useRef<() => void>(undefined);
  // An item acts once the focus is back on the button, so that a dialog it opens returns the focus there too.
  const act = (): void => {
    if (chosen.current) queueMicrotask(chosen.current);
    chosen.current = undefined;
  };
  if (items.length === 0) return null;
  return (
    <Radix.Root modal={false}>
      <Radix.Trigger className="icon-button" aria-label={label}>
        <Ellipsis />
      </Radix.Trigger>
      <Radix.Portal>
        <Radix.Content
          className="menu"
          align="end"
          sideOffset={4}
          collisionPadding={8}
          onCloseAutoFocus={act}
        >
          {items.map(({ label: text, icon: Icon, onSelect }) => (
            <Radix.Item key={text} className="menu-item" onSelect={() => (chosen.current = onSelect)}>
              <Icon /> {text}
            </Radix.Item>
          ))}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
