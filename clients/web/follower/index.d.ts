/**
 * Starts following a daemon's clock in the background, and returns at once.
 *
 * ```js
 * const follower = follow({ addresses: ["https://clock.example.com"], locales: ["vi", "en"] });
 * follower.subscribe((clock) => console.log(clock.text));
 * ```
 * @throws {TypeError} If there is no address, or an option is malformed.
 */
export function follow(options: FollowOptions): Follower;

export interface FollowOptions {
  /**
   * Each is `HOST:PORT` or the URL of a daemon's public port. In a page it may be a path, such as `/clock/`. They are
   * tried in turn.
   */
  addresses: readonly string[];
  /** Unset: "default". */
  world?: string | undefined;
  /** Language tags, best first. Unset: the browser's languages. */
  locales?: readonly string[] | undefined;
}

/**
 * Follows one world until it is closed. It computes each clock itself, so it runs on while the daemon is away.
 *
 * Dates, cycles, events and weather come from the daemon's forecast, which is kept at least 24 real hours and 32 game
 * days ahead unless that would take over 1 MiB. Outside its reach they are absent, and the time, text and light go on.
 */
export interface Follower {
  /** The clock at this instant, with no I/O. Before the first contact it is the default clock. */
  now(): Clock;

  /**
   * The clock at another server time, if nothing is changed by then. Undefined for a past time that the follower's plan
   * does not cover, such as one before a command. Outside the forecast's reach it has no date, cycles, events or
   * weather. The daemon's `/v1/clock?at=` answers in both cases.
   * @param serverTime In Unix milliseconds.
   */
  at(serverTime: number): Clock | undefined;

  /**
   * The inverse of `at`: the first server time at which the clock has reached a game minute, if nothing is changed by
   * then. It is in Unix milliseconds, rounded up, and may lie past the forecast's reach. Undefined while `hasClock` is
   * false, if the world never gets there in the years 1970 to 9999, as when it is paused, and for a past time that the
   * follower's plan does not cover. The daemon's `/v1/when` knows more of the past.
   * @param day As in a clock.
   * @param hour From 0 to 23. Unset: 0.
   * @param minute From 0 to 59. Unset: 0.
   * @throws {RangeError} If one is not a whole number, or is out of range.
   */
  findTime(day: number, hour?: number, minute?: number): number | undefined;

  /**
   * Calls `listener` at once, at each change of the clock or the connection, at each heartbeat, and when the tab is
   * hidden or shown. It is never called while `hasClock` is false, so it gets only the world's own clock.
   * @returns A function that ends the calls.
   */
  subscribe(listener: (clock: Clock) => void): () => void;

  readonly connection: Connection;

  /**
   * Calls `listener` at once, and at each change of the connection. `hasClock` changes only with that.
   * @returns A function that ends the calls.
   */
  subscribeToConnection(listener: (connection: Connection) => void): () => void;

  /**
   * Whether `now()` is the world's own clock. It stays true in an outage. It is false before the first contact, and
   * from a refusal, as when the world is removed, until the next contact.
   */
  readonly hasClock: boolean;

  /**
   * Resolves once the follower has its clock, however long the daemon is away. Rejects if it is refused or closed
   * before that.
   */
  ready(): Promise<void>;

  /**
   * Changes the language. The clock runs on in the old one until the daemon answers.
   * @param locales As in `follow`. Empty: the browser's languages.
   */
  setLocales(locales: readonly string[]): void;

  /** Closes the connection, and drops the listeners. The clock can still be read. */
  close(): void;

  /** The localized names of all twelve double-hours. */
  readonly branchNames: readonly string[];

  /** When the light changes today. */
  readonly daylight: Daylight;

  /**
   * When the light changes on a game day. Only seasons make days differ. A day outside the forecast gets the
   * nearest one's.
   * @param day As in a clock.
   */
  daylightOn(day: number): Daylight;

  /** All phases of each cycle, in the order of a clock's `cycles`. They stay past the forecast's reach. */
  readonly cycles: readonly CyclePhases[];

  /** The regions' names, in the order of a clock's `weather`. They stay past the forecast's reach. */
  readonly regions: readonly string[];

  /**
   * One region's weather, without the cost of the others'. Undefined if there is no such region, and outside the
   * forecast's reach.
   * @param region A region's name, in any letter case. Unset: the first.
   * @param serverTime As in `at`. Unset: now.
   */
  weatherIn(region?: string, serverTime?: number): Weather | undefined;

  /**
   * When a game day begins or began, as the world's time runs now, in Unix milliseconds. Undefined if a standing clock
   * will not reach it, or already stood past it.
   * @param day As in a clock.
   */
  startOfDay(day: number): number | undefined;

  /**
   * What a game day holds, for a calendar page. Undefined if the forecast does not have that day.
   * @param day As in a clock.
   * @param region Whose weather it lists, as in `weatherIn`.
   */
  forecastOn(day: number, region?: string): DayForecast | undefined;

  /** Opaque. Differs after a command, a reload or a renewal: drop what you looked up. Empty with no forecast. */
  readonly forecastVersion: string;

  /**
   * The occurrence that starts next. Undefined if none does within 10,000 game days, if there is no such event, and
   * once the clock has passed the forecast's reach.
   * @param event An event's name, in any letter case. Unset: any event.
   */
  nextOccurrence(event?: string): Occurrence | undefined;

  /**
   * The occurrences that have not started yet, in order of start and then of name. The list ends with the first
   * that starts past the forecast's reach, so it may be shorter than `count`.
   * @throws {RangeError} If the count is out of range.
   */
  comingOccurrences(options?: ComingOptions): Occurrence[];

  /**
   * The real milliseconds until a server time, such as an occurrence's start or end, or 0 if that has passed.
   * @param serverTime In Unix milliseconds. Undefined gives undefined.
   */
  timeUntil(serverTime: number | undefined): number | undefined;
}

export interface ComingOptions {
  /** An event's name, in any letter case. Unset: all. */
  event?: string | undefined;
  /** At most 1500. Unset: 24. */
  count?: number | undefined;
}

/** How a follower's connection stands. It never stops trying, until it is closed. */
export interface Connection {
  readonly state: "connecting" | "connected" | "disconnected" | "refused";
  /** The one that answered or was last tried. */
  readonly address: string;
  /** What went wrong, as plain text. Empty while connecting or connected. */
  readonly reason: string;
  /** gRPC's status code, if the daemon gave the reason: 5 for an unknown world, or 8 if it is full. */
  readonly code?: number;
}

/** A world's clock at one instant. Every string in it is plain text, never markup. */
export interface Clock {
  world: string;
  /** The language of the texts. `und`: the built-in strings. */
  locale: string;
  /** What the minimap shows, such as "Hour of the Horse (12h)". */
  text: string;
  /** The double-hour, from 0 (子, 23:00 to 01:00) to 11. */
  branchIndex: number;
  branchName: string;
  hour: number;
  minute: number;
  /** Whole game days since day 0. */
  day: number;
  /** The share of the day that has passed, in [0, 1). */
  phase: number;
  /** 0 by day and 1 by night. It moves evenly through dawn and dusk. */
  dnFactor: number;
  /** What `dnFactor` is at or is moving to: 0 or 1. */
  dnFactorDest: number;
  period: Period;
  /** 0 by day, 1 in the morning, 2 at dusk and 3 by night. */
  iconFrame: number;
  /** From 0 to 70. It is 0 while the moon is up. */
  sunPitchDegrees: number;
  /** From 0 to 60. It is 0 while the sun is up. */
  moonPitchDegrees: number;
  /** In Unix milliseconds. */
  serverTime: number;
  /** UTC minus the server's local time. */
  timezoneBiasMinutes: number;
  /** Game seconds in each real second. 0: the clock stands still. */
  timeScale: number;
  syncState: SyncState;
  /** Differs after a jump, which a UI should not animate. It is this follower's own. */
  jumpId: number;
  /** Opaque. Differs after anything that alters the coming clocks. Empty before the first contact. */
  revision: string;
  /** When the text, hour, period, date, rate, events, a phase or any weather next change. In Unix milliseconds. */
  nextChangeTime: number | undefined;
  /** Undefined in a world with no calendar, and outside the forecast's reach. */
  date: GameDate | undefined;
  /** In order of name. Empty outside the forecast's reach. */
  cycles: CycleState[];
  /** Those under way, in order of end and then of name: at most the 32 that end first. Empty outside the reach. */
  events: Occurrence[];
  /** One for each region, in order of name. Empty outside the reach. It is looked up when it is first read. */
  readonly weather: Weather[];
}

export type Period = "morning" | "day" | "dusk" | "night";

/** Whose time the daemon has: its host's, the game server's, or the game server's with no recent report. */
export type SyncState = "local" | "synced" | "holdover";

export interface GameDate {
  year: number;
  month: Named;
  /** Of the month, from 1. */
  day: number;
  weekday: Named | undefined;
  season: Named | undefined;
  /** Undefined in a year outside all eras. */
  era: Named | undefined;
  /** The year as its era counts it. 0 with no era. */
  eraYear: number;
  text: string;
}

/** A month, a weekday, a season, an era, a phase, an event or a kind of weather. Compare `name`, and show `text`. */
export interface Named {
  /** Its place in its list, from 1. */
  readonly number: number;
  /** As configured. */
  readonly name: string;
  /** Localized. */
  readonly text: string;
}

export interface CycleState {
  cycle: string;
  phase: Named;
  /** Through the whole cycle, in [0, 1). */
  progress: number;
  /** In Unix milliseconds. Undefined while no other phase will come. */
  nextChangeTime: number | undefined;
}

export interface CyclePhases {
  readonly cycle: string;
  readonly phases: readonly Named[];
}

/**
 * One time that an event happens. A time is undefined if a standing clock will not reach it or already stood past it,
 * and outside the years 1 to 9999.
 */
export interface Occurrence {
  readonly id: string;
  readonly event: Named;
  /** In Unix milliseconds. */
  readonly startTime: number | undefined;
  /** In Unix milliseconds. */
  readonly endTime: number | undefined;
}

export interface Weather {
  region: string;
  kind: Named;
  /** What it was before. If it has never been another, this is `kind`. */
  previous: Named;
  /** How far it has faded from `previous` to `kind`, from 0 to 1. */
  blend: number;
  /** In Unix milliseconds. Undefined while no other kind will come. */
  nextChangeTime: number | undefined;
}

/** A time in which a region has one kind of weather. Its times are like an occurrence's. */
export interface Spell {
  region: string;
  kind: Named;
  startTime: number | undefined;
  endTime: number | undefined;
}

export interface DayForecast {
  /** Undefined in a world with no calendar. */
  date: GameDate | undefined;
  /** As they stand at nightfall. */
  cycles: CycleState[];
  /** All that are under way at some time of the day, in order of start. */
  occurrences: Occurrence[];
  /** Likewise. One that began before the forecast may have that for its start. */
  spells: Spell[];
  /** False if the day passes the forecast's reach in real time. Real-time events and set weather may then be missing. */
  isComplete: boolean;
}

/** In game minutes since midnight. */
export interface Daylight {
  readonly dawnStart: number;
  readonly dawnEnd: number;
  readonly duskStart: number;
  readonly duskEnd: number;
  readonly sunrise: number;
  readonly sunset: number;
}
