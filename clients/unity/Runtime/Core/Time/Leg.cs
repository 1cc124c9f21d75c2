#nullable enable

namespace Shichen
{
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
