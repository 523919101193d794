import { useState, type ReactNode } from "react";

interface Props {
  problem: string | null;
  onToken: (token: string) => void;
}

export function SignIn({ problem, onToken }: Props): ReactNode {
  const [typed, setTyped] = useState("");
  return (
    <main className="gate">
      <title>Sign in · Drover</title>
      <img src="/icon.svg" alt="" width={40} height={40} />
      <h1>Sign in to Drover</h1>
      <p className="muted">
        Open the address that <code>drover up</code> printed, or paste a token.
      </p>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onToken(typed.trim().replace(/^.*#token=/, ""));
        }}
      >
        <input
          type="password"
          aria-label="Token"
          placeholder="Token"
          autoComplete="current-password"
          autoFocus
          required
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <button className="button primary">Sign in</button>
      </form>
      {problem && (
        <p role="alert" className="tone-bad">
          {problem}
        </p>
      )}
    </main>
  );
}

export function Unreachable(): ReactNode {
  return (
    <main className="gate">
      <img src="/icon.svg" alt="" width={40} height={40} />
      <h1>Reconnecting…</h1>
      <p className="muted">
        Drover does not answer. Check that <code>drover up</code> is running; this page will go on by itself.
      </p>
    </main>
  );
}
