import { describeAgent } from "./agent-cases.ts";
import { headlessPi } from "./harness/pi.ts";

describeAgent(headlessPi);
