// Compares the follower's clocks with the daemon's own.

import assert from "node:assert/strict";
import { ceilDivide, MILLISECOND, toMilliseconds } from "../../../clients/web/follower/nanos.js";
import { readTime } from "../../../clients/web/follower/read-fields.js";

const changeTimeOf = (text) => text && Number(ceilDivide(readTime(text), MILLISECOND));

/** The daemon's JSON, in the follower's style. */
function inFollowerStyle(json) {
  const { date, cycles } = json;
  return {
    ...json,
    day: Number(json.day),
    period: json.period.replace("PERIOD_", "").toLowerCase(),
    syncState: json.syncState.replace("SYNC_STATE_", "").toLowerCase(),
    serverTime: toMilliseconds(readTime(json.serverTime)),
    nextChangeTime: changeTimeOf(json.nextChangeTime),
    date: date && { ...date, year: Number(date.year), weekday: date.weekday, season: date.season },
    cycles: cycles.map((cycle) => ({ ...cycle, nextChangeTime: changeTimeOf(cycle.nextChangeTime) })),
  };
}

function assertClose(ours, theirs, path) {
  if (theirs instanceof Object) {
    assert.deepEqual(Object.keys(ours ?? {}).sort(), Object.keys(theirs).sort(), `the fields of ${path}`);
    for (const [field, value] of Object.entries(theirs)) assertClose(ours[field], value, `${path}.${field}`);
    return;
  }
  const isClose = typeof theirs === "number" ? Math.abs(ours - theirs) < 1e-9 : ours === theirs;
  assert.ok(isClose, `${path} is ${ours}, and should be ${theirs}`);
}

/** In every field but `jumpId`, which is the follower's own. */
export function assertSameClock(ours, json) {
  assertClose(ours, { ...inFollowerStyle(json), jumpId: ours.jumpId }, `clock(${json.serverTime})`);
}
