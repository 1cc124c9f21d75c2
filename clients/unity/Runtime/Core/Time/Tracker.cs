#nullable enable

using System;

namespace Shichen
{
    /// <summary>
    /// A follower without its network: plans and round trips go in, and readings come out. It never changes: each input
    /// gives a new one. The Rust and JavaScript followers have the same rules, and all three run the same traces.
    /// </summary>
    internal sealed class Tracker
    {
        // Round trips come often while the estimate is new, and then seldom. They also find a dead daemon.
        private const long FirstRoundTripGap = 500 * Nanos.Millisecond;
        private const long LongestRoundTripGap = 30 * Nanos.Second;

        private readonly DisplayState display;
        private readonly bool hasContact;
        private readonly Measurement? measurement;

        /// <summary>Until the first plan it runs the default clock, on the device's wall clock.</summary>
        public Tracker(long wallTime, DeviceTime now)
            : this(new DisplayState(Plan.Standard(0), wallTime - now.At), false, null)
        {
        }

        private Tracker(DisplayState display, bool hasContact, Measurement? measurement)
        {
            this.display = display;
            this.hasContact = hasContact;
            this.measurement = measurement;
        }

        public Plan Plan => display.Plan;

        public Tracker WithGameServerTime(long serverTime, int biasMinutes, DeviceTime now) => hasContact
            ? this
            : new Tracker(display.WithPlan(Plan.Standard(biasMinutes), serverTime - now.At, now.At), false, measurement);

        /// <summary>Takes a plan that the daemon sent at the server time `sent`.</summary>
        public Tracker WithPlan(Plan plan, long sent, DeviceTime now)
        {
            // Raising the estimate to `sent` keeps it from lying just before the command that the plan tells of.
            var raised = MeasurementUnder(plan.StepId)?.RaisedTo(sent, now.At);
            var offset = raised?.Bounds.Offset ?? (sent - now.At);
            return new Tracker(hasContact ? display.WithPlan(plan, offset, now.At) : display.JumpedTo(plan, offset), true, raised);
        }

        /// <summary>Takes the answer to a call of GetServerTime that was made at the device's time `sent`.</summary>
        public Tracker WithRoundTrip(long sent, long serverTime, ulong stepId, DeviceTime now)
        {
            var fresh = Bounds.OfRoundTrip(sent, serverTime, now.At);
            var next = MeasurementUnder(stepId) is { } earlier && earlier.Bounds.NarrowedBy(fresh) is { } narrowed
                ? new Measurement(stepId, narrowed, now.AssumedSleep, Math.Min(LongestRoundTripGap, earlier.Gap * 2))
                : new Measurement(stepId, fresh, now.AssumedSleep, FirstRoundTripGap);

            // After a step, the time waits for the plan that is on its way, so that there is one jump and not two.
            var appliesNow = hasContact && stepId == Plan.StepId;
            return new Tracker(appliesNow ? display.WithServerTime(next.Bounds.Offset, now.At) : display, hasContact, next);
        }

        /// <summary>How long the next round trip can wait after the last. Null: it is needed at once.</summary>
        public long? RoundTripGap(DeviceTime now) => measurement?.AssumedSleep == now.AssumedSleep ? measurement.Gap : null;

        public Reading ReadingAt(DeviceTime now)
        {
            // An assumed sleep is a jump too. Both terms only grow, so the sum differs whenever either does.
            var jumpId = display.Jumps + now.AssumedSleep;
            return new Reading(Plan, display.ServerTimeAt(now.At), display.GameTimeAt(now.At), jumpId);
        }

        private Measurement? MeasurementUnder(ulong stepId) => measurement?.StepId == stepId ? measurement : null;

        /// <summary>What round trips have shown of server time, since it last stepped.</summary>
        private sealed class Measurement
        {
            public Measurement(ulong stepId, Bounds bounds, long assumedSleep, long gap)
            {
                StepId = stepId;
                Bounds = bounds;
                AssumedSleep = assumedSleep;
                Gap = gap;
            }

            public ulong StepId { get; }

            public Bounds Bounds { get; }

            /// <summary>The device's, at the last round trip.</summary>
            public long AssumedSleep { get; }

            /// <summary>How long the next round trip can wait.</summary>
            public long Gap { get; }

            public Measurement? RaisedTo(long earliest, long now) =>
                Bounds.RaisedTo(earliest, now) is { } raised ? new Measurement(StepId, raised, AssumedSleep, Gap) : null;
        }
    }
}
