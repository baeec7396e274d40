import * as z from "zod";
import { plainName, section, variableName } from "../../base/config/fields.ts";

const webUrl = z
  .string()
  .refine(
    (text) => /^https?:\/\/[^\s@?#\\]+$/.test(text) && URL.canParse(text),
    "must be an http or https URL, with no user, query or fragment",
  );

const forge = section({
  api: z.enum(["github", "gitlab"]).describe("Which API it has."),
  base_url: webUrl.optional().describe("Where its repositories are. By default, https://HOST."),
  api_url: webUrl
    .optional()
    .describe("By default, base_url with /api/v3 for github, and with /api/v4 for gitlab."),
  token_env: variableName.optional().describe("The variable that holds your token."),
  token_secret: variableName.optional().describe("The secret in the vault that holds your token."),
  project_secrets: z
    .record(plainName, variableName)
    .optional()
    .describe("On a server: for each project, the secret in the vault that holds its own token."),
}).refine(({ token_env, token_secret }) => !(token_env && token_secret), {
  message: "cannot be set beside token_env",
  path: ["token_secret"],
});

const hostName = z
  .string()
  .refine(
    (text) => /^([a-z\d_][a-z\d_.-]*|\[[\da-f:]+\])(:\d+)?$/.test(text) && URL.canParse(`https://${text}`),
    "must be a host in lower case, such as git.example.com",
  );

export const forgesSection = z.record(hostName, forge);

export type ForgeSettings = z.infer<typeof forge>;
