#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;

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
            UnixTime start = 0;
            ulong labelsId = 0, forecastId = 0, stepId = 0, jumpId = 0, revision = 0;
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
                    case 14: slew = reader.AsSInt64(); break;
                    case 15: start = reader.AsUnixTime(); break;
                    case 16: forecastId = reader.AsUInt64(); break;
                }
            }

            var plan = new Plan(
                CheckedTimeline(legs),
                daylight ?? throw ProtoReader.Malformed("no daylight"),
                parts.LabelsWithId(labelsId),
                parts.ForecastWithId(forecastId),
                jumpId,
                stepId,
                revision,
                start);
            return (plan, new PlanTime(sent ?? throw ProtoReader.Malformed("no server time"), parts.TakeSlew(stepId, slew)));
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

    /// <summary>Reads shichen.v1.Leg.</summary>
    internal static class LegMessage
    {
        // Far past any world's.
        private const long MaxDays = 10_000_000_000_000;
        private const long MaxRateTerm = 100_000_000_000_000_000;
        private const int MaxStretches = 24;
        private const long LongestStretch = 1_000 * Nanos.Day;

        public static Leg Read(ProtoReader reader, bool isFirst)
        {
            UnixTime? start = null;
            UnixTime? anchor = null;
            long day = 0, nanos = 0, numerator = 0, denominator = 0;
            var stretches = new List<(int StartMinute, long RealNanos)>();
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: start = reader.AsUnixTime(); break;
                    case 2: anchor = reader.AsUnixTime(); break;
                    case 3: day = reader.AsInt64(-MaxDays, MaxDays); break;
                    case 4: nanos = reader.AsInt64(0, Nanos.Day); break;
                    case 5: numerator = reader.AsInt64(0, MaxRateTerm); break;
                    case 6: denominator = reader.AsInt64(0, MaxRateTerm); break;
                    case 7: stretches.AddWithinLimit(ReadStretch(reader.AsMessage()), MaxStretches, "stretches"); break;
                }
            }

            if (isFirst)
            {
                start = UnixTime.Earliest;
            }

            if (start is null || anchor is null || denominator == 0)
            {
                throw ProtoReader.Malformed("a leg that lacks its start, anchor or rate");
            }

            var pace = stretches.Count > 0 ? CheckedPace(stretches) : null;
            return new Leg(start.Value, anchor.Value, ((decimal)day * Nanos.Day) + nanos, numerator, denominator, pace);
        }

        private static (int StartMinute, long RealNanos) ReadStretch(ProtoReader reader)
        {
            var startMinute = 0;
            var realNanos = 0L;
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: startMinute = (int)reader.AsInt64(0, GameTime.MinutesPerDay - 1); break;
                    case 2: realNanos = reader.AsInt64(0, LongestStretch); break;
                }
            }

            return realNanos > 0 ? (startMinute, realNanos) : throw ProtoReader.Malformed("a stretch that takes no time");
        }

        private static Pace CheckedPace(List<(int StartMinute, long RealNanos)> stretches)
        {
            var isRising = stretches.Zip(stretches.Skip(1), (earlier, later) => earlier.StartMinute < later.StartMinute).All(rises => rises);
            if (!isRising)
            {
                throw ProtoReader.Malformed("stretches out of order");
            }

            if (stretches.Sum(stretch => stretch.RealNanos) > MaxRateTerm)
            {
                throw ProtoReader.Malformed("a pace whose day is too long");
            }

            return new Pace(stretches);
        }
    }

    /// <summary>Reads shichen.v1.Daylight.</summary>
    internal static class DaylightMessage
    {
        private const int Noon = GameTime.MinutesPerDay / 2;

        public static Daylight Read(ProtoReader reader)
        {
            // Fields 1 to 6 are in the order of the constructor's parameters.
            var minutes = new short[6];
            while (reader.Next())
            {
                if (reader.Field is >= 1 and <= 6)
                {
                    minutes[reader.Field - 1] = (short)reader.AsInt64(0, GameTime.MinutesPerDay - 1);
                }
            }

            var sunrise = minutes[4];
            var sunset = minutes[5];
            if (sunrise >= Noon || sunset <= Noon)
            {
                throw ProtoReader.Malformed("a sun that is not up at noon");
            }

            return new Daylight(minutes[0], minutes[1], minutes[2], minutes[3], sunrise, sunset);
        }
    }

    /// <summary>Reads shichen.v1.Labels.</summary>
    internal static class LabelsMessage
    {
        private const int PeriodCount = 4;

        public static Labels Read(ProtoReader reader)
        {
            var id = 0UL;
            var branchNames = new List<string>();
            var labels = new List<(int Start, string[] Texts)>();
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: id = reader.AsUInt64(); break;
                    case 2: branchNames.AddWithinLimit(reader.AsString(), Labels.BranchCount, "branch names"); break;
                    case 3: labels.AddWithinLimit(ReadLabel(reader.AsMessage()), GameTime.MinutesPerDay, "labels"); break;
                }
            }

            if (branchNames.Count != Labels.BranchCount)
            {
                throw ProtoReader.Malformed("other than twelve branch names");
            }

            var starts = labels.Select(label => label.Start).ToArray();
            var isRising = starts.Zip(starts.Skip(1), (earlier, later) => earlier < later).All(rises => rises);
            if (starts.Length == 0 || starts[0] != 0 || !isRising)
            {
                throw ProtoReader.Malformed("labels that are not in order from midnight on");
            }

            return new Labels(id, branchNames.ToArray(), starts, labels.Select(label => label.Texts).ToArray());
        }

        private static (int Start, string[] Texts) ReadLabel(ProtoReader reader)
        {
            var start = 0;
            var texts = new List<string>();
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: start = (int)reader.AsInt64(0, GameTime.MinutesPerDay - 1); break;
                    case 2: texts.AddWithinLimit(reader.AsString(), PeriodCount, "texts in a label"); break;
                }
            }

            return texts.Count is 1 or PeriodCount ? (start, texts.ToArray()) : throw ProtoReader.Malformed("a label with neither one text nor four");
        }
    }
}
