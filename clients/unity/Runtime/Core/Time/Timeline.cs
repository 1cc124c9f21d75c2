#nullable enable

using System.Linq;

namespace Shichen
{
    /// <summary>Game time as a function of server time.</summary>
    internal sealed class Timeline
    {
        private readonly Leg[] legs;

        /// <summary>There is one leg or more, in order of start.</summary>
        public Timeline(params Leg[] legs) => this.legs = legs;

        public decimal GameAt(UnixTime time) => legs[IndexAt(time)].GameAt(time);

        public double RateAt(UnixTime time) => legs[IndexAt(time)].RateAt(time);

        /// <summary>The first instant from `time` on at which game time has reached `goal`. Null: never, or after 9999.</summary>
        public UnixTime? Reaches(UnixTime time, decimal goal)
        {
            while (time.IsBefore(UnixTime.End))
            {
                var index = IndexAt(time);
                var leg = legs[index];
                if (leg.GameAt(time) >= goal)
                {
                    return time;
                }

                var end = index + 1 < legs.Length ? legs[index + 1].Start : UnixTime.End;
                time = leg.GameAt(end) >= goal ? leg.Reaches(goal) : end;
            }

            return null;
        }

        public bool IsSameAs(Timeline other) =>
            legs.Length == other.legs.Length && legs.Zip(other.legs, (ours, theirs) => ours.IsSameAs(theirs)).All(same => same);

        // Of the last leg whose start has come.
        private int IndexAt(UnixTime time)
        {
            var started = 0;
            var coming = legs.Length;
            while (coming - started > 1)
            {
                var middle = (started + coming) / 2;
                if (time.IsBefore(legs[middle].Start))
                {
                    coming = middle;
                }
                else
                {
                    started = middle;
                }
            }

            return started;
        }
    }

    /// <summary>Game time that runs at one rate or pace through an anchor, in force from its start on.</summary>
    /// <remarks>Game time is a decimal of nanoseconds. A long would overflow, and a double would blur a change.</remarks>
    internal sealed class Leg
    {
        private readonly decimal gameAtAnchor;
        private readonly long numerator;
        private readonly long denominator;
        private readonly Pace? pace;
        private readonly Pace.Position anchorInPace;

        /// <summary>A pace replaces the fraction, unless that is 0.</summary>
        public Leg(UnixTime start, UnixTime anchor, decimal gameAtAnchor, long numerator, long denominator, Pace? pace = null)
        {
            Start = start;
            Anchor = anchor;
            this.gameAtAnchor = gameAtAnchor;
            this.numerator = numerator;
            this.denominator = denominator;
            this.pace = numerator == 0 ? null : pace;
            anchorInPace = this.pace?.PositionOf(gameAtAnchor) ?? default;
        }

        /// <summary>The first leg's is the earliest time.</summary>
        public UnixTime Start { get; }

        public UnixTime Anchor { get; }

        /// <summary>Over a whole game day.</summary>
        public double MeanRate => pace?.MeanRate ?? (double)numerator / denominator;

        public double RateAt(UnixTime time) => pace?.RateAfter(anchorInPace, time.NanosSince(Anchor)) ?? MeanRate;

        /// <summary>Exact, and rounded down.</summary>
        public decimal GameAt(UnixTime time)
        {
            if (pace != null)
            {
                return pace.GameAfter(anchorInPace, time.NanosSince(Anchor));
            }

            var (sinceAnchor, _) = Exact.Scale(time.Seconds - Anchor.Seconds, time.Subsecond - Anchor.Subsecond, numerator, denominator);
            return gameAtAnchor + sinceAnchor;
        }

        /// <summary>The first instant at which it has reached `goal`. It must run, and pass that while it is in force.</summary>
        public UnixTime Reaches(decimal goal)
        {
            if (pace != null)
            {
                return Anchor.Plus(pace.RealBetween(anchorInPace, goal));
            }

            // The whole product would overflow a decimal, so whole numerators are taken out first.
            var (numerators, gameLeft) = Exact.DivideWithRemainder(goal - gameAtAnchor, numerator);
            var (realLeft, remainder) = Exact.Scale(gameLeft, denominator, numerator);
            var roundedDown = (numerators * denominator) + realLeft;
            return Anchor.Plus(remainder > 0 ? roundedDown + 1 : roundedDown);
        }

        public bool IsSameAs(Leg other) =>
            Start.IsSameAs(other.Start)
            && Anchor.IsSameAs(other.Anchor)
            && gameAtAnchor == other.gameAtAnchor
            && numerator == other.numerator
            && denominator == other.denominator
            && (pace is null || other.pace is null ? pace == other.pace : pace.IsSameAs(other.pace));
    }
}
