import { useQueryClient } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { useSession } from "../session/session.js";
import { toastError } from "./toasts.js";

interface Props {
  action: () => Promise<unknown>;
  kind?: "primary" | "danger";
  children: ReactNode;
}

/** A button that changes something. It is absent with the read token, and cannot be pressed twice. */
export function ActionButton({ action, kind, children }: Props): ReactNode {
  const queries = useQueryClient();
  const [isBusy, setBusy] = useState(false);
  if (!useSession().canWrite) return null;
  const press = (): void => {
    if (isBusy) return;
    setBusy(true);
    void action()
      .catch(toastError)
      .then(() => queries.invalidateQueries())
      .finally(() => setBusy(false));
  };
  return (
    <button type="button" className={`button ${kind ?? ""}`} aria-disabled={isBusy} onClick={press}>
      {children}
    </button>
  );
}
