#nullable enable

using System;

namespace Shichen
{
    /// <summary>All that decides one world's clock in one list of locales. It never changes, so any thread may read it.</summary>
    internal sealed class Plan
    {
        private const long StandardTimeScale = 6;

        // Unless the forecast's day has its own.
        private readonly Daylight daylight;

        public Plan(
            Timeline timeline, Daylight daylight, Labels labels, Forecast? forecast, ulong jumpId, ulong stepId, ulong revision, UnixTime start = default)
        {
            Timeline = timeline;
            Start = start.IsBefore(0) ? 0 : start;
            this.daylight = daylight;
            Labels = labels;
            Forecast = forecast;
            JumpId = jumpId;
            StepId = stepId;
            Revision = revision;
        }

        public Timeline Timeline { get; }

        /// <summary>The timeline says nothing of earlier times. It is 1970 if the world has never changed course.</summary>
        public UnixTime Start { get; }

        public Labels Labels { get; }

        /// <summary>Null in a world with no calendar, cycles, events or weather.</summary>
        public Forecast? Forecast { get; }

        /// <summary>The daemon's. It differs after each discontinuity of this world's time.</summary>
        public ulong JumpId { get; }

        /// <summary>It differs after each step of server time.</summary>
        public ulong StepId { get; }

        /// <summary>A heartbeat has that of the plan before it.</summary>
        public ulong Revision { get; }

        /// <summary>Whether it is the default clock, and so not a daemon's.</summary>
        public bool IsStandard { get; private set; }

        /// <summary>The game's default clock.</summary>
        public static Plan Standard(int biasMinutes)
        {
            var leg = new Leg(UnixTime.Earliest, biasMinutes * Nanos.Minute, 0, StandardTimeScale, 1);
            return new Plan(new Timeline(leg), Daylight.Standard, Labels.Builtin, null, 0, 0, 0) { IsStandard = true };
        }

        public Daylight DaylightOn(long day) => Forecast is null ? daylight : Forecast.DaylightOn(day) ?? daylight;

        /// <summary>With no easing.</summary>
        public Reading ReadingAt(UnixTime serverTime) => new(this, serverTime, Timeline.GameAt(serverTime));

        /// <summary>The first tick at which game time has reached `goal`. Null: before the start, never, or after 9999.</summary>
        public DateTime? FindTime(Instant goal)
        {
            // The search begins just too early, to tell a goal that is reached at the start from one that was passed before it.
            if (Timeline.Reaches(Start.Plus(-1), goal.GameNanos) is not { } time || time.IsBefore(Start))
            {
                return null;
            }

            var roundedUp = time.Plus(Nanos.Tick - 1);
            return roundedUp.IsBefore(UnixTime.End) ? roundedUp.ToUtc() : null;
        }
    }

    /// <summary>What a plan tells of server time.</summary>
    internal readonly struct PlanTime
    {
        public PlanTime(long sent, long slewed)
        {
            Sent = sent;
            Slewed = slewed;
        }

        /// <summary>The server time at which the daemon sent the plan.</summary>
        public long Sent { get; }

        /// <summary>How far the daemon has slewed its time since the plan before, if that had the same stream and step id.</summary>
        public long Slewed { get; }
    }
}
