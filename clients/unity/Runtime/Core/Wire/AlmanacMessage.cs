#nullable enable

using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace Shichen
{
    /// <summary>Reads shichen.v1.Almanac.</summary>
    internal static class AlmanacMessage
    {
        private const int MaxCycles = 16;

        public static Almanac Read(ProtoReader reader)
        {
            var id = 0UL;
            ProtoReader? calendar = null;
            var cycles = new List<Cycle>();
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: id = reader.AsUInt64(); break;

                    // A few bytes of leap rules can take long to work out, so only the calendar that counts is read.
                    case 2: calendar = reader.AsMessage(); break;
                    case 3: cycles.AddWithinLimit(CycleMessage.Read(reader.AsMessage()), MaxCycles, "cycles"); break;
                }
            }

            if (!cycles.Zip(cycles.Skip(1), (earlier, later) => IsBefore(earlier.Name, later.Name)).All(isInOrder => isInOrder))
            {
                throw ProtoReader.Malformed("cycles that are not in order of name");
            }

            return new Almanac(id, calendar is null ? null : CalendarMessage.Read(calendar), cycles.ToArray());
        }

        // The daemon sorts by UTF-8. A string's own order is by UTF-16, which differs for emoji.
        private static bool IsBefore(string first, string second)
        {
            var firstBytes = Encoding.UTF8.GetBytes(first);
            var secondBytes = Encoding.UTF8.GetBytes(second);
            var firstDifference = firstBytes.Zip(secondBytes, (left, right) => left - right).FirstOrDefault(difference => difference != 0);
            return firstDifference == 0 ? firstBytes.Length < secondBytes.Length : firstDifference < 0;
        }
    }
}
