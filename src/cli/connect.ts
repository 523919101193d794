import { createClient, type Client } from "../client/client.js";
import { clientSettings } from "../config/client-settings.js";
import { nodeFetch } from "./node-fetch.js";

export function connect(): Client {
  const { url, token } = clientSettings(process.env);
  return createClient({ url, token: token ?? "", fetch: nodeFetch });
}
