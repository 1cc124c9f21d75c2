#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;

namespace Shichen
{
    /// <summary>Reads shichen.v1.Calendar. Its limits keep every count of days within a long.</summary>
    internal static class CalendarMessage
    {
        public const long MaxDaysInAMonth = 1_000_000;

        private const long MaxFirstYear = 1_000_000_000;
        private const int MaxLeapRules = 16;
        private const int MaxNames = NamedMessage.MaxInAList;

        public static Calendar Read(ProtoReader reader)
        {
            var firstYear = 0L;
            var firstWeekday = 0;
            var leapRules = new List<long>();
            var months = new List<Month>();
            var weekdays = new List<Named>();
            var seasons = new List<Season>();
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: firstYear = reader.AsInt64(-MaxFirstYear, MaxFirstYear); break;
                    case 2: AddLeapRules(leapRules, reader); break;
                    case 3: months.AddWithinLimit(ReadMonth(reader.AsMessage(), months.Count + 1), MaxNames, "months"); break;
                    case 4: weekdays.AddWithinLimit(NamedMessage.Read(reader.AsMessage(), weekdays.Count + 1), MaxNames, "weekdays"); break;
                    case 5: firstWeekday = (int)reader.AsInt64(0, MaxNames); break;
                    case 6: seasons.AddWithinLimit(ReadSeason(reader.AsMessage(), seasons.Count + 1), MaxNames, "seasons"); break;
                }
            }

            if (firstWeekday < 1 || firstWeekday > Math.Max(1, weekdays.Count))
            {
                throw ProtoReader.Malformed("a first weekday that the week lacks");
            }

            var leapYears = LeapYears.FromRules(leapRules.ToArray()) ?? throw ProtoReader.Malformed("leap rules that are out of range");
            CheckYear(months.Select(month => month.Days).ToArray(), seasons);
            if (leapYears.HasRules)
            {
                CheckYear(months.Select(month => month.DaysInLeapYear).ToArray(), seasons);
            }

            if (seasons.Select(season => (season.StartMonth, season.StartDay)).Distinct().Count() < seasons.Count)
            {
                throw ProtoReader.Malformed("two seasons that start on one day");
            }

            return new Calendar(firstYear, leapYears, months.ToArray(), weekdays.ToArray(), firstWeekday, seasons.ToArray());
        }

        private static void CheckYear(long[] monthLengths, List<Season> seasons)
        {
            if (monthLengths.Sum() == 0)
            {
                throw ProtoReader.Malformed("a year with no days");
            }

            if (seasons.Any(season => season.StartMonth > monthLengths.Length || season.StartDay > monthLengths[season.StartMonth - 1]))
            {
                throw ProtoReader.Malformed("a season that starts on a day that some year lacks");
            }
        }

        private static void AddLeapRules(List<long> rules, ProtoReader reader)
        {
            foreach (var rule in reader.AsInt64s(int.MinValue, int.MaxValue))
            {
                rules.AddWithinLimit(rule, MaxLeapRules, "leap rules");
            }
        }

        private static Month ReadMonth(ProtoReader reader, int place)
        {
            Named? name = null;
            var days = 0L;
            var daysInLeapYear = 0L;
            var isInWeek = false;
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: name = NamedMessage.Read(reader.AsMessage(), place); break;
                    case 2: days = reader.AsInt64(0, MaxDaysInAMonth); break;
                    case 3: daysInLeapYear = reader.AsInt64(0, MaxDaysInAMonth); break;
                    case 4: isInWeek = reader.AsBool(); break;
                }
            }

            return new Month(name ?? throw ProtoReader.Malformed("a month with no name"), days, daysInLeapYear, isInWeek);
        }

        private static Season ReadSeason(ProtoReader reader, int place)
        {
            Named? name = null;
            var startMonth = 0;
            var startDay = 0L;
            Daylight? daylight = null;
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: name = NamedMessage.Read(reader.AsMessage(), place); break;
                    case 2: startMonth = (int)reader.AsInt64(0, MaxNames); break;
                    case 3: startDay = reader.AsInt64(0, MaxDaysInAMonth); break;
                    case 4: daylight = DaylightMessage.Read(reader.AsMessage()); break;
                }
            }

            if (name is null || startMonth == 0 || startDay == 0 || daylight is null)
            {
                throw ProtoReader.Malformed("a season that lacks its name, start or daylight");
            }

            return new Season(name.Value, startMonth, startDay, daylight.Value);
        }
    }
}
