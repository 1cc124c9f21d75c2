#nullable enable

namespace Shichen
{
    /// <summary>All that decides one world's clock in one list of locales. It never changes, so any thread may read it.</summary>
    internal sealed class Plan
    {
        private const long StandardTimeScale = 6;

        public Plan(Timeline timeline, Daylight daylight, Labels labels, ulong jumpId, ulong stepId)
        {
            Timeline = timeline;
            Daylight = daylight;
            Labels = labels;
            JumpId = jumpId;
            StepId = stepId;
        }

        public Timeline Timeline { get; }

        public Daylight Daylight { get; }

        public Labels Labels { get; }

        /// <summary>The daemon's. It differs after each discontinuity of this world's time.</summary>
        public ulong JumpId { get; }

        /// <summary>It differs after each step of server time.</summary>
        public ulong StepId { get; }

        /// <summary>The game's default clock.</summary>
        public static Plan Standard(int biasMinutes)
        {
            var leg = new Leg(long.MinValue, biasMinutes * Nanos.Minute, 0, StandardTimeScale, 1);
            return new Plan(new Timeline(leg), Daylight.Standard, Labels.Builtin, 0, 0);
        }

        /// <summary>With no easing.</summary>
        public Reading ReadingAt(long serverTime) => new(this, serverTime, Timeline.GameAt(serverTime), 0);
    }
}
