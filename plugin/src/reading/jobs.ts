// What needs remark. Each job is pure, and takes and gives plain data, so it can run on any thread.

import { readBoxes, readPlan, tick } from "../plans/plan.ts";
import { parseWorklist, whyNoList } from "../plans/worklist.ts";
import { readReview } from "../protocol/review.ts";
import { readReplies } from "../protocol/turn.ts";

export const JOBS = { readReplies, readReview, readPlan, readBoxes, tick, parseWorklist, whyNoList };
