#nullable enable

using System;
using System.Collections.Generic;

namespace Shichen
{
    /// <summary>Reads shichen.v1.Plan. Each range is checked, so that no daemon can make a frame's arithmetic overflow.</summary>
    internal static class PlanMessage
    {
        // Far past any world's.
        private const double MaxGameNanosInALeg = 1e27;

        /// <summary>The parts are the last that came before it.</summary>
        public static (Plan Plan, PlanTime Time) Read(ProtoReader reader, ReceivedParts parts)
        {
            var legs = new List<Leg>();
            Daylight? daylight = null;
            long? sent = null;
            var slew = 0L;
            ulong labelsId = 0, almanacId = 0, dateTextsId = 0, stepId = 0, jumpId = 0, revision = 0;
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 3: legs.Add(LegMessage.Read(reader.AsMessage(), legs.Count == 0)); break;
                    case 4: daylight = DaylightMessage.Read(reader.AsMessage()); break;
                    case 5: labelsId = reader.AsUInt64(); break;
                    case 6: sent = reader.AsTimestamp(); break;
                    case 7: stepId = reader.AsUInt64(); break;
                    case 10: jumpId = reader.AsUInt64(); break;
                    case 11: revision = reader.AsUInt64(); break;
                    case 12: almanacId = reader.AsUInt64(); break;
                    case 13: dateTextsId = reader.AsUInt64(); break;
                    case 14: slew = reader.AsSInt64(); break;
                }
            }

            var plan = new Plan(
                CheckedTimeline(legs),
                daylight ?? throw ProtoReader.Malformed("no daylight"),
                parts.LabelsWithId(labelsId),
                parts.AlmanacWithId(almanacId),
                parts.DateTextsWithId(dateTextsId),
                jumpId,
                stepId,
                revision);
            return (plan, new PlanTime(sent ?? throw ProtoReader.Malformed("no server time"), slew));
        }

        private static Timeline CheckedTimeline(List<Leg> legs)
        {
            for (var index = 0; index < legs.Count; index++)
            {
                var leg = legs[index];
                var end = index + 1 < legs.Count ? legs[index + 1].Start : UnixTime.End;
                if (end.IsBefore(leg.Start))
                {
                    throw ProtoReader.Malformed("legs out of order");
                }

                var furthestFromAnchor = Math.Max(Math.Abs(leg.Start.NanosSince(leg.Anchor)), Math.Abs(end.NanosSince(leg.Anchor)));
                if ((double)furthestFromAnchor * leg.MeanRate > MaxGameNanosInALeg)
                {
                    throw ProtoReader.Malformed("a leg that is too fast for its length");
                }
            }

            return legs.Count > 0 ? new Timeline(legs.ToArray()) : throw ProtoReader.Malformed("no legs");
        }
    }
}
