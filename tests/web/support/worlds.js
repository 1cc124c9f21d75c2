// Settings that several files of tests share.

export const HOUR_MS = 3_600_000;

export const NOON = 'clock.frozen_at = "12:00"';

/** At 22:00 on the 2nd of Frost, a full moon, and as fast as real time. The bell rings at 23:15. */
export const eveningWorld = () => `
  [clock]
  epoch = ${Math.floor(Date.now() / 1000)}
  game_offset = "46h"
  time_scale = 1
  calendar.months = [{ name = "Frost", days = 30 }]
  cycles.moon = { length = "2d", phases = ["new moon", "full moon"] }
  events.bell.time = ["23:15", "23:45"]
  events.market.time = ["08:00", "12:00"]`;

/** For `eveningWorld`: markup wherever a translator can put it. */
export const MARKUP_LOCALE = {
  "locales/en/clock.ftl": `table-604 = <img src=x>
clock-date = <b>date</b>
clock-name-full-moon = <i>moon</i>
clock-name-bell = <script>bell()</script>
`,
};
