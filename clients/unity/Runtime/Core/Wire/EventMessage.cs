#nullable enable

using System.Collections.Generic;

namespace Shichen
{
    /// <summary>Reads shichen.v1.Event. Each number must be one that the almanac's calendar or cycles have.</summary>
    internal static class EventMessage
    {
        private const int LastMinute = GameTime.MinutesPerDay - 1;

        // By the numbers of shichen.v1.Period.
        private static readonly Period?[] Periods = { null, Period.Morning, Period.Day, Period.Dusk, Period.Night };

        public static EventRule Read(ProtoReader reader, int place, Calendar? calendar, Cycle[] cycles)
        {
            Named? name = null;
            var startMinute = 0;
            var endMinute = 0;
            Period? period = null;
            var weekdays = new List<int>();
            var months = new List<int>();
            var seasons = new List<int>();
            var days = new List<int>();
            var phases = new List<(Cycle Cycle, int[] Phases)>();
            var lastCycle = 0;
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: name = NamedMessage.Read(reader.AsMessage(), place); break;
                    case 2: startMinute = (int)reader.AsInt64(0, LastMinute); break;
                    case 3: endMinute = (int)reader.AsInt64(0, LastMinute); break;
                    case 4: period = Periods[reader.AsInt64(0, Periods.Length - 1)]; break;
                    case 5: AddNumbers(weekdays, reader, calendar?.WeekdayCount ?? 0); break;
                    case 6: AddNumbers(months, reader, calendar?.MonthCount ?? 0); break;
                    case 7: AddNumbers(seasons, reader, calendar?.SeasonCount ?? 0); break;
                    case 8: AddNumbers(days, reader, calendar is null ? 0 : CalendarMessage.MaxDaysInAMonth); break;
                    case 9: phases.Add(ReadPhaseCondition(reader.AsMessage(), cycles, ref lastCycle)); break;
                }
            }

            var conditions = new EventConditions(weekdays.ToArray(), months.ToArray(), seasons.ToArray(), days.ToArray(), phases.ToArray());
            return new EventRule(name ?? throw ProtoReader.Malformed("an event with no name"), startMinute, endMinute, period, conditions);
        }

        private static (Cycle Cycle, int[] Phases) ReadPhaseCondition(ProtoReader reader, Cycle[] cycles, ref int lastCycle)
        {
            var number = 0;
            var phases = new List<int>();
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: number = (int)reader.AsInt64(0, cycles.Length); break;
                    case 2: AddNumbers(phases, reader, NamedMessage.MaxInAList); break;
                }
            }

            if (number <= lastCycle)
            {
                throw ProtoReader.Malformed("an event whose cycles are not in order");
            }

            lastCycle = number;
            var cycle = cycles[number - 1];
            if (phases.Count == 0 || phases[phases.Count - 1] > cycle.PhaseCount)
            {
                throw ProtoReader.Malformed("an event that asks for no phase, or one that its cycle lacks");
            }

            return (cycle, phases.ToArray());
        }

        private static void AddNumbers(List<int> numbers, ProtoReader reader, long highest)
        {
            foreach (var number in reader.AsInt64s(1, highest))
            {
                if (numbers.Count > 0 && number <= numbers[numbers.Count - 1])
                {
                    throw ProtoReader.Malformed("an event whose numbers are not ascending");
                }

                numbers.AddWithinLimit((int)number, NamedMessage.MaxInAList, "numbers in a condition");
            }
        }
    }
}
