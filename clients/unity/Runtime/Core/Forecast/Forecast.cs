#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;

namespace Shichen
{
    /// <summary>What comes in a world, as values to look up. It never changes, so any thread may read it.</summary>
    internal sealed class Forecast
    {
        private readonly long firstDay;
        private readonly Instants[] pairs;
        private readonly Window reach = Window.Endless;
        private readonly ForecastDay[] days;
        private readonly Dictionary<string, WeatherForecast> weatherByRegion;

        /// <summary>Each list in `pairs` is a start and an end of the reach. `days` count from `firstDay`. No name repeats.</summary>
        public Forecast(
            ulong id, long firstDay, Instants[] pairs, ForecastDay[] days, CycleForecast[] cycles, EventForecast[] events, WeatherForecast[] weather)
        {
            Id = id;
            this.firstDay = firstDay;
            this.pairs = pairs;
            this.days = days;
            Cycles = cycles;
            Weather = weather;
            weatherByRegion = weather.ToDictionary(each => each.Region);
            Schedule = events.Length > 0 ? new Schedule(events) : null;
            foreach (var pair in pairs)
            {
                reach.Narrow(pair, 1);
            }
        }

        public ulong Id { get; }

        /// <summary>In order of name.</summary>
        public CycleForecast[] Cycles { get; }

        /// <summary>In order of region.</summary>
        public WeatherForecast[] Weather { get; }

        /// <summary>Null in a world with no events.</summary>
        public Schedule? Schedule { get; }

        /// <summary>Outside its reach, only its daylight may be used.</summary>
        public bool Reaches(in Moment now) => reach.Holds(now);

        /// <summary>The server time at which a clock leaves its reach. Null if it never does.</summary>
        public UnixTime? End(Timeline timeline, UnixTime now) =>
            pairs.Select(pair => pair.ServerTimeOf(1, timeline, now)).OrderBy(end => (end ?? UnixTime.End).NanosSince(now)).First();

        public GameDate? DateOn(long day) => day >= firstDay && day - firstDay < days.Length ? new GameDate(days[day - firstDay]) : null;

        /// <summary>That of the nearest day that it has. Null: the plan's.</summary>
        public Daylight? DaylightOn(long day) => days.Length == 0 ? null : days[Math.Max(0, Math.Min(days.Length - 1, day - firstDay))].Daylight;

        public CycleForecast? FindCycle(string name)
        {
            foreach (var cycle in Cycles)
            {
                if (cycle.Name == name)
                {
                    return cycle;
                }
            }

            return null;
        }

        public WeatherForecast? FindWeather(string? region) => region != null && weatherByRegion.TryGetValue(region, out var weather) ? weather : null;
    }

    /// <summary>A game day of a forecast. Its month, weekday, season and era are places in `Names`, where place 0 is null.</summary>
    internal sealed class ForecastDay
    {
        public ForecastDay(Named?[] names) => Names = names;

        public Named?[] Names { get; }

        public long Year { get; set; }

        public int Month { get; set; }

        public int DayOfMonth { get; set; }

        public int Weekday { get; set; }

        public int Season { get; set; }

        public int Era { get; set; }

        public long EraYear { get; set; }

        public string Text { get; set; } = "";

        public Daylight? Daylight { get; set; }
    }

    /// <summary>Where a cycle stands throughout a forecast.</summary>
    internal sealed class CycleForecast
    {
        public CycleForecast(string name, Track phases, Curve progress)
        {
            Name = name;
            Phases = phases;
            Progress = progress;
        }

        public string Name { get; }

        public Track Phases { get; }

        public Curve Progress { get; }
    }

    /// <summary>A region's weather throughout a forecast.</summary>
    internal sealed class WeatherForecast
    {
        private readonly Instants fadeEnds;

        /// <summary>There is a fade's end for each change, on the same clock, or for none.</summary>
        public WeatherForecast(string region, Track kinds, Instants fadeEnds)
        {
            Region = region;
            Kinds = kinds;
            this.fadeEnds = fadeEnds;
        }

        public string Region { get; }

        public Track Kinds { get; }

        public double BlendAt(in Moment now)
        {
            var change = Kinds.ChangeAt(now);
            return fadeEnds.Count == 0 ? 1 : Kinds.Changes.ShareAfter(change, fadeEnds[change], now);
        }
    }

    /// <summary>Something that has one of several names at any time.</summary>
    internal sealed class Track
    {
        private readonly Named[] names;
        private readonly int[] numbers;

        /// <summary>There is one change or more, each with the place in `names` of what it changes to, from 1.</summary>
        public Track(Named[] names, Instants changes, int[] numbers)
        {
            this.names = names;
            Changes = changes;
            this.numbers = numbers;
        }

        public Instants Changes { get; }

        /// <summary>The index of the last change that has passed, or else of the first.</summary>
        public int ChangeAt(in Moment now) => Math.Max(0, Changes.Passed(now) - 1);

        public Named NameAt(in Moment now) => names[numbers[ChangeAt(now)] - 1];

        public Named PreviousNameAt(in Moment now) => names[numbers[Math.Max(0, ChangeAt(now) - 1)] - 1];

        public UnixTime? NextChange(in Moment now, Timeline timeline) =>
            ChangeAt(now) + 1 is var next && next < Changes.Count ? Changes.ServerTimeOf(next, timeline, now.Server.ServerTime) : null;
    }

    /// <summary>A value that moves in a straight line from each point to the next.</summary>
    internal sealed class Curve
    {
        private readonly Instants instants;
        private readonly double[] values;

        /// <summary>There is one instant or more, each with a value.</summary>
        public Curve(Instants instants, double[] values)
        {
            this.instants = instants;
            this.values = values;
        }

        public double ValueAt(in Moment now)
        {
            var next = instants.Passed(now);
            var from = values[Math.Max(0, next - 1)];
            return next == 0 || next == values.Length ? from : from + ((values[next] - from) * instants.ShareAfter(next - 1, instants[next], now));
        }
    }
}
