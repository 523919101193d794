import * as Radix from "@radix-ui/react-dialog";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useState, type KeyboardEvent, type ReactNode } from "react";

interface DialogProps {
  title: string;
  description?: string;
  onClose: () => void;
  children?: ReactNode;
}

export function Dialog({ title, description, onClose, children }: DialogProps): ReactNode {
  const [opener] = useState(document.activeElement);
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="backdrop">
          <Radix.Content
            className="dialog"
            {...(description === undefined && { "aria-describedby": undefined })}
            // A stray click must not cost what was typed.
            onInteractOutside={(event) => event.preventDefault()}
            onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
          >
            <Radix.Title>{title}</Radix.Title>
            {description && <Radix.Description className="muted">{description}</Radix.Description>}
            {children}
            <Radix.Close className="icon-button close" aria-label="Close">
              <X />
            </Radix.Close>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** A field's text by its name; empty if there is none. */
export type Fields = (name: string) => string;

interface FormProps extends DialogProps {
  submit: string;
  isDangerous?: boolean;
  onSubmit: (fields: Fields) => Promise<unknown>;
}

export function submitOnModEnter(event: KeyboardEvent<HTMLFormElement>): void {
  if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey)) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}

/** Stays open, with what was typed, if the server refuses. */
export function FormDialog({ submit, isDangerous, onSubmit, children, ...dialog }: FormProps): ReactNode {
  const queries = useQueryClient();
  const { mutate, error, isPending } = useMutation({
    mutationFn: (form: FormData) =>
      onSubmit((name) => {
        const value = form.get(name);
        return typeof value === "string" ? value : "";
      }),
    onSuccess() {
      void queries.invalidateQueries();
      dialog.onClose();
    },
  });
  return (
    <Dialog {...dialog}>
      <form
        className="form"
        onKeyDown={submitOnModEnter}
        onSubmit={(event) => {
          event.preventDefault();
          if (!isPending) mutate(new FormData(event.currentTarget));
        }}
      >
        {children}
        {error && (
          <p role="alert" className="callout bad plain">
            {error.message}
          </p>
        )}
        <div className="form-buttons">
          <button type="button" className="button" onClick={dialog.onClose}>
            Cancel
          </button>
          <button className={`button ${isDangerous ? "danger" : "primary"}`} aria-disabled={isPending}>
            {submit}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
