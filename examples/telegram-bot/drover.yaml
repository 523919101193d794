profiles:
  default:
    approvals: ask
    busyMode: steer
    instructions: >-
      You talk with a team in a chat that shows plain text, so keep answers short and use no Markdown.
      Start builds and other long commands with process_start and notifyOnComplete, answer at once,
      and report when the notice arrives.
