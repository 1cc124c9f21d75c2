#nullable enable

using System;

namespace Shichen
{
    /// <summary>Where one of the world's cycles, such as a moon, stands at a reading's instant. No member allocates.</summary>
    public readonly struct CycleState
    {
        // A default CycleState has neither.
        private readonly Cycle? cycle;
        private readonly Timeline? timeline;
        private readonly GameTime time;
        private readonly UnixTime serverTime;

        internal CycleState(Cycle cycle, GameTime time, Timeline timeline, UnixTime serverTime)
        {
            this.cycle = cycle;
            this.time = time;
            this.timeline = timeline;
            this.serverTime = serverTime;
        }

        /// <summary>As it is configured.</summary>
        public string Name => cycle?.Name ?? "";

        /// <summary>The phase that it is in.</summary>
        public Named Phase => cycle?.PhaseAt(time) ?? default;

        /// <summary>
        /// How far it is through the whole cycle, in [0, 1). 0 is the start of the first phase. A daily cycle keeps
        /// midnight's value all day.
        /// </summary>
        public double Progress => cycle?.ProgressAt(time) ?? 0;

        /// <summary>The server time of the next phase, in UTC. Null while that will not come, as in a paused world.</summary>
        public DateTime? NextChangeTime => cycle?.NextChange(time) is { } change ? timeline?.Reaches(serverTime, change)?.ToUtc() : null;
    }
}
