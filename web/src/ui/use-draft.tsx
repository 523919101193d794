import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useState, type ChangeEvent, type ReactNode, type SyntheticEvent } from "react";

interface Draft {
  field: { value: string; onChange: (event: ChangeEvent<HTMLTextAreaElement | HTMLInputElement>) => void };
  canSend: boolean;
  submit: (event: SyntheticEvent) => void;
  /** Why the last one was not sent. */
  problem: ReactNode;
}

const drafts = new Map<string, string>();

/** Text that is being written to `subject`. It survives a visit to another view, and comes back if sending fails. */
export function useDraft(
  subject: string,
  send: (text: string) => Promise<unknown>,
  mayBeBlank = false,
): Draft {
  const queries = useQueryClient();
  const [value, setValue] = useState(drafts.get(subject) ?? "");
  const write = (text: string): void => {
    drafts.set(subject, text);
    setValue(text);
  };
  const { mutate, error } = useMutation({
    mutationFn: send,
    // One at a time, so that they arrive in the order written.
    scope: { id: subject },
    onSuccess: () => void queries.invalidateQueries(),
    onError: (_, text) => write([text, drafts.get(subject)].filter(Boolean).join("\n")),
  });
  const canSend = mayBeBlank || value.trim() !== "";
  return {
    field: { value, onChange: (event) => write(event.target.value) },
    canSend,
    submit(event) {
      event.preventDefault();
      if (!canSend) return;
      write("");
      mutate(value);
    },
    problem: error && (
      <p role="alert" className="tone-bad">
        Not sent. {error.message}
      </p>
    ),
  };
}
