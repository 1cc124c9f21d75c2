#nullable enable

using System.Collections.Generic;
using System.Linq;

namespace Shichen
{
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
}
