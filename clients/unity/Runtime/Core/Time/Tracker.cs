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
        private readonly DisplayState display;
        private readonly bool hasContact;
        private readonly Standing standing;
        private readonly Measured? measured;

        /// <summary>Until the first plan it runs the default clock, on the device's wall clock.</summary>
        public Tracker(long wallTime, DeviceTime now)
            : this(new DisplayState(Plan.Standard(0), wallTime - now.At), false, Standing.Unknown, null)
        {
        }

        private Tracker(DisplayState display, bool hasContact, Standing standing, Measured? measured)
        {
            this.display = display;
            this.hasContact = hasContact;
            this.standing = standing;
            this.measured = measured;
        }

        /// <summary>Whether what it shows is the world's clock.</summary>
        private enum Standing
        {
            Unknown,
            Known,
            Refused,
        }

        public Plan Plan => display.Plan;

        public bool HasClock => standing == Standing.Known;

        public Tracker WithGameServerTime(long serverTime, int biasMinutes, DeviceTime now)
        {
            if (hasContact)
            {
                return this;
            }

            var nextDisplay = display.WithPlan(Plan.Standard(biasMinutes), serverTime - now.At, now.At);
            return new Tracker(nextDisplay, false, standing == Standing.Refused ? standing : Standing.Known, measured);
        }

        /// <summary>The daemon knows no such world, so only a plan brings the clock back.</summary>
        public Tracker WithRefusal() => new(display, hasContact, Standing.Refused, measured);

        public Tracker WithPlan(Plan plan, PlanTime time, DeviceTime now)
        {
            var isHeartbeat = plan.Revision == Plan.Revision;
            var measurement = MeasurementUnder(plan.StepId)?.WithPlan(time.Sent, time.Slewed, isHeartbeat, now.At);
            var offset = measurement?.OffsetAt(now.At) ?? (time.Sent - now.At);

            // After a refusal it may be another world with the same name, so nothing is eased from the old one.
            var nextDisplay = hasContact && HasClock ? display.WithPlan(plan, offset, now.At) : display.JumpedTo(plan, offset);
            return new Tracker(nextDisplay, true, Standing.Known, measurement is null ? null : measured?.With(measurement));
        }

        /// <summary>Takes the answer to a call of GetServerTime that was made at the device's time `sent`.</summary>
        public Tracker WithRoundTrip(DeviceTime sent, long serverTime, ulong stepId, DeviceTime now)
        {
            var fresh = Bounds.OfRoundTrip(sent.At, serverTime, now.At);
            var measurement = MeasurementUnder(stepId)?.WithRoundTrip(fresh, now.At) ?? RoundTrips.StartingWith(fresh, now.At);

            // After a step, the time waits for the plan that is on its way, so that there is one jump and not two.
            var appliesNow = hasContact && stepId == Plan.StepId;
            var nextDisplay = appliesNow ? display.WithServerTime(measurement.OffsetAt(now.At), now.At) : display;
            return new Tracker(nextDisplay, hasContact, standing, new Measured(measurement, stepId, sent.AssumedSleep));
        }

        /// <summary>How long the next round trip can wait after the last. Zero: it is needed at once. Null: none is needed.</summary>
        public long? RoundTripGap(DeviceTime now) => measured?.AssumedSleep == now.AssumedSleep ? measured.Measurement.RoundTripGap : 0;

        public Reading ReadingAt(DeviceTime now)
        {
            // An assumed sleep is a jump too. Both terms only grow, so the sum differs whenever either does.
            var jumpId = display.Jumps + now.AssumedSleep;
            return new Reading(Plan, display.ServerTimeAt(now.At), display.GameTimeAt(now.At), jumpId, HasClock);
        }

        private IMeasurement? MeasurementUnder(ulong stepId) => measured?.StepId == stepId ? measured.Measurement : null;

        /// <summary>A measurement, and the conditions under which it holds.</summary>
        private sealed class Measured
        {
            public Measured(IMeasurement measurement, ulong stepId, long assumedSleep)
            {
                Measurement = measurement;
                StepId = stepId;
                AssumedSleep = assumedSleep;
            }

            public IMeasurement Measurement { get; }

            public ulong StepId { get; }

            /// <summary>The device's, when the last round trip began. One that spans a sleep is too wide to check it.</summary>
            public long AssumedSleep { get; }

            public Measured With(IMeasurement next) => new(next, StepId, AssumedSleep);
        }
    }
}
