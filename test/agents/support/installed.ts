export { agentsFolder } from "../../../scripts/agents.mjs";
