#nullable enable

using System;

namespace Shichen
{
    /// <summary>The clock at one instant. No member allocates.</summary>
    public readonly struct Reading
    {
        private readonly GameTime time;
        private readonly long serverNanos;

        // A default Reading, such as a field not yet assigned, has none.
        private readonly Plan? plan;

        internal Reading(Plan plan, long serverNanos, decimal gameNanos, long jumpId)
        {
            this.plan = plan;
            this.serverNanos = serverNanos;
            time = new GameTime(gameNanos);
            TimeScale = plan.Timeline.RateAt(serverNanos);
            JumpId = jumpId;
        }

        /// <summary>The minimap string. It is plain text, never markup.</summary>
        public string Text => plan?.Labels.Text(time.MinuteOfDay, Period) ?? "";

        /// <summary>The localized name of the double-hour.</summary>
        public string BranchName => plan?.Labels.BranchName(BranchIndex) ?? "";

        /// <summary>The double-hour, 0 to 11. 0 is 23:00 to 01:00.</summary>
        public int BranchIndex => GameTime.BranchOf(Hour);

        /// <summary>The game hour, 0 to 23.</summary>
        public int Hour => time.MinuteOfDay / 60;

        /// <summary>The game minute, 0 to 59.</summary>
        public int Minute => time.MinuteOfDay % 60;

        /// <summary>Whole game days since game time zero.</summary>
        public long Day => time.Day;

        /// <summary>The fraction of the game day that has passed, in [0, 1). 0 is midnight.</summary>
        public double Phase => (double)time.SinceMidnight / Nanos.Day;

        /// <summary>How much it is night: 0 by day, 1 at night, linear through dawn and dusk.</summary>
        public double DnFactor => Light.DnFactor(time.SinceMidnight);

        /// <summary>The value that the DN factor is at or moving to: 0 or 1.</summary>
        public double DnFactorDest => Period is Period.Dusk or Period.Night ? 1 : 0;

        /// <summary>The part of the day.</summary>
        public Period Period => Light.PeriodAt(time.SinceMidnight);

        /// <summary>The frame of the minimap icon: 0 day, 1 morning, 2 dusk, 3 night.</summary>
        public int IconFrame => (int)Period;

        /// <summary>The sun's height in degrees, 0 to 70.</summary>
        public double SunPitchDegrees => Light.SunPitchDegrees(time.SinceMidnight);

        /// <summary>The moon's height in degrees, 0 to 60.</summary>
        public double MoonPitchDegrees => Light.MoonPitchDegrees(time.SinceMidnight);

        /// <summary>Game seconds per real second. 0 while paused.</summary>
        public double TimeScale { get; }

        /// <summary>
        /// Opaque, and this follower's own. When it differs from the last frame's, snap whatever you ease yourself.
        /// </summary>
        public long JumpId { get; }

        /// <summary>The game server's time, in UTC.</summary>
        public DateTime ServerTime => Nanos.ToUtc(serverNanos);

        private Daylight Light => plan?.Daylight ?? Daylight.Standard;
    }
}
