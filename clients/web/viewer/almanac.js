// The date, the weekday, the season and the cycles' phases, in a world that has them.

import { fillList, find, setLocalizedText, setStyles, setText } from "../render/dom.js";
import { litOutline } from "../render/moon.js";

/** @import { Moon } from "../render/moon.js" */
/** @import { Clock } from "../shichen.js" */

/**
 * @param {Clock} clock
 * @param {Moon} moon
 */
export function showAlmanac({ date, cycles, locale }, moon) {
  find("#almanac").toggleAttribute("hidden", date === undefined && cycles.length === 0);
  setLocalizedText(find("#date"), date?.text ?? "", locale);
  setLocalizedText(find("#weekday"), date?.weekday?.text ?? "", locale);
  setLocalizedText(find("#season"), date?.season?.text ?? "", locale);
  const rows = fillList(find("#cycles"), find("#cycle"), cycles.length);
  cycles.forEach(({ cycle, phase }, index) => {
    const row = rows[index];
    const isMoon = cycle === moon.cycle;
    const icon = find(".moon-icon", row);
    setText(find("dt", row), cycle);
    setLocalizedText(find(".phase", row), phase.text, locale);
    icon.toggleAttribute("hidden", !isMoon);
    if (isMoon) setStyles(icon, { "--lit-outline": litOutline(moon.age) });
  });
}
