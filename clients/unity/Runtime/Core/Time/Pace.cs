#nullable enable

using System.Collections.Generic;
using System.Linq;

namespace Shichen
{
    /// <summary>Uneven days: stretches of the game day, each at a rate of its own. The last runs through midnight.</summary>
    /// <remarks>A day here begins with its first stretch, and not at midnight.</remarks>
    internal sealed class Pace
    {
        private readonly Stretch[] stretches;

        // Game time from midnight to the first stretch.
        private readonly long firstStart;
        private readonly long realDayLength;

        /// <summary>There is one stretch or more, in order of start, and each takes some time.</summary>
        public Pace(IReadOnlyList<(int StartMinute, long RealNanos)> given)
        {
            firstStart = given[0].StartMinute * Nanos.Minute;
            stretches = new Stretch[given.Count];
            for (var index = 0; index < given.Count; index++)
            {
                var start = (given[index].StartMinute * Nanos.Minute) - firstStart;
                var end = index + 1 < given.Count ? (given[index + 1].StartMinute * Nanos.Minute) - firstStart : Nanos.Day;
                stretches[index] = new Stretch(start, end - start, realDayLength, given[index].RealNanos);
                realDayLength += given[index].RealNanos;
            }
        }

        public double MeanRate => (double)Nanos.Day / realDayLength;

        public Position PositionOf(decimal game)
        {
            var (day, inDay) = Exact.DivideWithRemainder(game - firstStart, Nanos.Day);
            var stretch = StretchAtGame(inDay);
            var (inStretch, rest) = Exact.Scale(inDay - stretch.GameStart, stretch.RealLength, stretch.GameLength);
            return new Position(day, stretch.RealStart + (long)inStretch, rest, stretch.GameLength);
        }

        /// <summary>The game time that comes `real` after `start`, rounded down.</summary>
        public decimal GameAfter(Position start, decimal real)
        {
            var (days, inDay) = Exact.DivideWithRemainder(start.Real + real, realDayLength);
            var stretch = StretchAtReal(inDay);
            var (inStretch, rest) = Exact.Scale(inDay - stretch.RealStart, stretch.GameLength, stretch.RealLength);
            var fromFraction = (rest + start.FractionTimes(stretch.GameLength)) / stretch.RealLength;
            return ((start.Day + days) * Nanos.Day) + firstStart + stretch.GameStart + inStretch + fromFraction;
        }

        /// <summary>Game seconds per real second, at `real` after `start`.</summary>
        public double RateAfter(Position start, decimal real)
        {
            var (_, inDay) = Exact.DivideWithRemainder(start.Real + real, realDayLength);
            var stretch = StretchAtReal(inDay);
            return (double)stretch.GameLength / stretch.RealLength;
        }

        /// <summary>The least real time after `start` at which `goal` is reached.</summary>
        public decimal RealBetween(Position start, decimal goal)
        {
            var end = PositionOf(goal);
            var whole = ((end.Day - start.Day) * realDayLength) + (end.Real - start.Real);
            return end.HasLargerFractionThan(start) ? whole + 1 : whole;
        }

        public bool IsSameAs(Pace other) =>
            firstStart == other.firstStart
            && stretches.Select(each => (each.GameStart, each.RealLength))
                .SequenceEqual(other.stretches.Select(each => (each.GameStart, each.RealLength)));

        private Stretch StretchAtGame(long inDay)
        {
            var index = stretches.Length - 1;
            while (stretches[index].GameStart > inDay)
            {
                index--;
            }

            return stretches[index];
        }

        private Stretch StretchAtReal(long inDay)
        {
            var index = stretches.Length - 1;
            while (stretches[index].RealStart > inDay)
            {
                index--;
            }

            return stretches[index];
        }

        /// <summary>Where a game time lies in real time: on a day, and perhaps between two of its nanoseconds.</summary>
        public readonly struct Position
        {
            // The fraction of a nanosecond that Real leaves out.
            private readonly long numerator;
            private readonly long denominator;

            public Position(decimal day, long real, long numerator, long denominator)
            {
                Day = day;
                Real = real;
                this.numerator = numerator;
                this.denominator = denominator;
            }

            public decimal Day { get; }

            /// <summary>Since the day's first stretch began.</summary>
            public long Real { get; }

            /// <summary>Rounded down. Both terms are at most a game day, so their product fits a decimal.</summary>
            public long FractionTimes(long factor) => (long)Exact.DivideWithRemainder((decimal)numerator * factor, denominator).Quotient;

            public bool HasLargerFractionThan(Position other) => numerator > other.FractionTimes(denominator);
        }

        /// <summary>Both starts are counted from that of the day's first stretch.</summary>
        private readonly struct Stretch
        {
            public Stretch(long gameStart, long gameLength, long realStart, long realLength)
            {
                GameStart = gameStart;
                GameLength = gameLength;
                RealStart = realStart;
                RealLength = realLength;
            }

            public long GameStart { get; }

            public long GameLength { get; }

            public long RealStart { get; }

            public long RealLength { get; }
        }
    }
}
