import { DroverError } from "../../../src/client/error.js";

export const reasonOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const isUnauthorized = (error: unknown): boolean =>
  error instanceof DroverError && error.status === 401;

export const isNotFound = (error: unknown): boolean => error instanceof DroverError && error.status === 404;
