// A game's clock in React: <GameClock address="http://127.0.0.1:7604" locale="vi" />

import { useEffect, useRef, useState } from "react";
import { follow } from "shichen";

/** @import { Clock, Follower } from "shichen" */

/**
 * Undefined until the daemon has answered, and if it refuses.
 * @param {string} address
 * @param {string} locale
 */
export function useClock(address, locale) {
  const [clock, setClock] = useState(/** @type {Clock | undefined} */ (undefined));
  const followerRef = useRef(/** @type {Follower | undefined} */ (undefined));

  useEffect(() => {
    const follower = follow({ addresses: [address] });
    follower.subscribe(setClock);
    follower.subscribeToConnection(() => setClock(follower.hasClock ? follower.now() : undefined));
    followerRef.current = follower;
    return () => follower.close();
  }, [address]);

  // The same follower changes language, so the clock runs on if the daemon is away.
  useEffect(() => followerRef.current?.setLocales([locale]), [address, locale]);

  return clock;
}

/** @param {{address: string, locale: string}} props */
export function GameClock({ address, locale }) {
  const clock = useClock(address, locale);
  return (
    <p role="timer" lang={clock?.locale} className={clock?.period}>
      {clock?.text}
    </p>
  );
}
