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
        private const int MaxEvents = 1000;

        public static Almanac Read(ProtoReader reader)
        {
            var id = 0UL;
            ProtoReader? calendar = null;
            var cycles = new List<Cycle>();
            var events = new List<ProtoReader>();
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: id = reader.AsUInt64(); break;

                    // A few bytes of leap rules can take long to work out, so only the calendar that counts is read.
                    case 2: calendar = reader.AsMessage(); break;
                    case 3: cycles.AddWithinLimit(CycleMessage.Read(reader.AsMessage()), MaxCycles, "cycles"); break;
                    case 4: events.AddWithinLimit(reader.AsMessage(), MaxEvents, "events"); break;
                }
            }

            return Assemble(id, calendar is null ? null : CalendarMessage.Read(calendar), cycles.ToArray(), events);
        }

        // Events refer to the calendar and the cycles, which may come after them.
        private static Almanac Assemble(ulong id, Calendar? calendar, Cycle[] cycles, List<ProtoReader> eventMessages)
        {
            var events = eventMessages.Select((message, index) => EventMessage.Read(message, index + 1, calendar, cycles)).ToArray();
            CheckOrder(cycles.Select(cycle => cycle.Name).ToArray(), "cycles");
            CheckOrder(events.Select(rule => rule.Name.Name).ToArray(), "events");
            return new Almanac(id, calendar, cycles, events);
        }

        private static void CheckOrder(string[] names, string what)
        {
            if (!names.Zip(names.Skip(1), IsBefore).All(isInOrder => isInOrder))
            {
                throw ProtoReader.Malformed($"{what} that are not in order of name");
            }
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
