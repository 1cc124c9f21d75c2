// The parts of admin.proto and clock.proto that the console reads, as protobuf JSON. Times are RFC 3339.

export type Named = { name: string; text: string };
export type TimeOfDay = { hour: number; minute: number };
export type GameTime = TimeOfDay & { day: string };

export type Clock = GameTime & {
  world: string;
  locale: string;
  text: string;
  phase: number;
  period: string;
  serverTime: string;
  timeScale: number;
  revision: string;
  date?: { text: string };
  cycles: { phase?: Named }[];
  events: { id: string }[];
  weather: { region: string; kind: Named }[];
};

export type Hold = TimeOfDay & {
  holdId: string;
  startTime: string;
  endTime: string;
  period: string;
  noRejoin: boolean;
};

export type WorldStatus = {
  clock: Clock;
  override?: { paused: boolean; timeScale: number; transitionEndTime?: string };
  holds: Hold[];
  weather: { regions: string[]; endTime: string }[];
};

export type CreatedWorld = { name: string; like: string; expireTime?: string };

export type World = {
  status: WorldStatus;
  created?: CreatedWorld;
  frozen: boolean;
  regions: { name: string; kinds: Named[] }[];
  periods: { period: string; serverTime: string }[];
  occurrences: { event: Named; startTime?: string; endTime?: string; id: string }[];
};

export type Move = { before: Clock; after: Clock; eventsPassed: number };
export type Preview = { doesNothing: boolean; move?: Move; rejoin?: Move };

export type HistoryEntry = {
  serverTime: string;
  caller: string;
  command: string;
  reason: string;
  requestId: string;
  gameTimeBefore?: GameTime;
  gameTimeAfter?: GameTime;
};

export type Status = {
  version: string;
  ready: boolean;
  syncState: string;
  worlds: WorldStatus[];
  locales: { tag: string; errors: string[]; warnings: string[] }[];
  errors: string[];
  warnings: string[];
  cluster?: { connected: boolean };
};

export type CommandMethod =
  | "SetTimeOfDay"
  | "Advance"
  | "Pause"
  | "Resume"
  | "SetTimeScale"
  | "ResetWorld"
  | "Hold"
  | "CancelHold"
  | "SetWeather";

/** Each method's reply. */
export type Replies = Record<CommandMethod, object> & {
  GetStatus: Status;
  GetWorld: World;
  ListCreatedWorlds: { worlds: CreatedWorld[]; nextPageToken: string };
  ListHistory: { entries: HistoryEntry[] };
  Preview: Preview;
};
