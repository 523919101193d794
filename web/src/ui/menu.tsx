import * as Radix from "@radix-ui/react-dropdown-menu";
import { Ellipsis, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

export interface MenuItem {
  label: string;
  icon: LucideIcon;
  onSelect: () => void;
}

export function Menu({ label, items }: { label: string; items: MenuItem[] }): ReactNode {
  if (items.length === 0) return null;
  return (
    <Radix.Root modal={false}>
      <Radix.Trigger className="icon-button" aria-label={label}>
        <Ellipsis />
      </Radix.Trigger>
      <Radix.Portal>
        <Radix.Content className="menu" align="end" sideOffset={4} collisionPadding={8}>
          {items.map(({ label: text, icon: Icon, onSelect }) => (
            <Radix.Item key={text} className="menu-item" onSelect={onSelect}>
              <Icon /> {text}
            </Radix.Item>
          ))}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
