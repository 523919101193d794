import { CircleAlert, X } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { reasonOf } from "./errors.js";

const SHOWN_MS = 10_000;
let show: ((text: string) => void) | undefined;

/** For an action that has no form of its own to show its refusal in. */
export const toastError = (error: unknown): void => show?.(reasonOf(error));

export function Toasts(): ReactNode {
  const [toast, setToast] = useState<{ text: string } | null>(null);
  useEffect(() => {
    show = (text) => setToast({ text });
    const timer = setTimeout(() => setToast(null), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    toast && (
      <div className="toast" role="alert">
        <CircleAlert className="tone-bad" />
        <span>{toast.text}</span>
        <button className="icon-button" aria-label="Dismiss" onClick={() => setToast(null)}>
          <X />
        </button>
      </div>
    )
  );
}
