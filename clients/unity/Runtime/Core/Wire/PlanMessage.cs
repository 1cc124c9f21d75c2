#nullable enable

using System;
using System.Collections.Generic;

namespace Shichen
{
    /// <summary>Reads shichen.v1.Plan. Each range is checked, so that no daemon can make a frame's arithmetic overflow.</summary>
    internal sealed class PlanMessage
    {
        // All three are far past any world's.
        private const long MaxDays = 10_000_000_000_000;
        private const long MaxRateTerm = 100_000_000_000_000_000;
        private const double MaxGameNanosInALeg = 1e25;

        private readonly Timeline timeline;
        private readonly Daylight daylight;
        private readonly ulong labelsId;
        private readonly ulong stepId;
        private readonly ulong jumpId;

        public PlanMessage(ProtoReader reader)
        {
            var legs = new List<Leg>();
            Daylight? givenDaylight = null;
            long? sent = null;
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 3: legs.Add(ReadLeg(reader.AsMessage(), legs.Count == 0)); break;
                    case 4: givenDaylight = ReadDaylight(reader.AsMessage()); break;
                    case 5: labelsId = reader.AsUInt64(); break;
                    case 6: sent = reader.AsTimestamp(); break;
                    case 7: stepId = reader.AsUInt64(); break;
                    case 10: jumpId = reader.AsUInt64(); break;
                }
            }

            timeline = CheckedTimeline(legs);
            daylight = givenDaylight ?? throw ProtoReader.Malformed("no daylight");
            Sent = sent ?? throw ProtoReader.Malformed("no server time");
        }

        /// <summary>The server time at which it was sent.</summary>
        public long Sent { get; }

        /// <summary>The labels are the last that came before this plan.</summary>
        public Plan ToPlan(Labels? labels) => labels?.Id == labelsId
            ? new Plan(timeline, daylight, labels, jumpId, stepId)
            : throw ProtoReader.Malformed("a plan whose labels were not sent");

        private static Timeline CheckedTimeline(List<Leg> legs)
        {
            for (var index = 0; index < legs.Count; index++)
            {
                var leg = legs[index];
                var end = index + 1 < legs.Count ? legs[index + 1].Start : long.MaxValue;
                if (end < leg.Start)
                {
                    throw ProtoReader.Malformed("legs out of order");
                }

                var furthestFromAnchor = Math.Max(Math.Abs((double)leg.Start - leg.Anchor), Math.Abs((double)end - leg.Anchor));
                if (furthestFromAnchor * leg.Rate > MaxGameNanosInALeg)
                {
                    throw ProtoReader.Malformed("a leg that is too fast for its length");
                }
            }

            return legs.Count > 0 ? new Timeline(legs.ToArray()) : throw ProtoReader.Malformed("no legs");
        }

        private static Leg ReadLeg(ProtoReader reader, bool isFirst)
        {
            long? start = null;
            long? anchor = null;
            long day = 0, nanos = 0, numerator = 0, denominator = 0;
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: start = reader.AsTimestamp(); break;
                    case 2: anchor = reader.AsTimestamp(); break;
                    case 3: day = reader.AsInt64(-MaxDays, MaxDays); break;
                    case 4: nanos = reader.AsInt64(0, Nanos.Day); break;
                    case 5: numerator = reader.AsInt64(0, MaxRateTerm); break;
                    case 6: denominator = reader.AsInt64(0, MaxRateTerm); break;
                }
            }

            if (isFirst)
            {
                start = long.MinValue;
            }

            if (start is null || anchor is null || denominator == 0)
            {
                throw ProtoReader.Malformed("a leg that lacks its start, anchor or rate");
            }

            return new Leg(start.Value, anchor.Value, ((decimal)day * Nanos.Day) + nanos, numerator, denominator);
        }

        private static Daylight ReadDaylight(ProtoReader reader)
        {
            // Fields 1 to 6 are in the order of the constructor's parameters.
            var times = new long[6];
            while (reader.Next())
            {
                if (reader.Field is >= 1 and <= 6)
                {
                    times[reader.Field - 1] = reader.AsInt64(0, GameTime.MinutesPerDay - 1) * Nanos.Minute;
                }
            }

            return new Daylight(times[0], times[1], times[2], times[3], times[4], times[5]);
        }
    }
}
