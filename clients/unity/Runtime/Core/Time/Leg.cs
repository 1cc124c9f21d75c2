#nullable enable

namespace Shichen
{
    /// <summary>A straight line of game time through an anchor, in force from its start on.</summary>
    /// <remarks>Game time is a decimal of nanoseconds. A long would overflow, and a double would blur a change.</remarks>
    internal readonly struct Leg
    {
        private readonly decimal gameAtAnchor;
        private readonly long numerator;
        private readonly long denominator;

        public Leg(long start, long anchor, decimal gameAtAnchor, long numerator, long denominator)
        {
            Start = start;
            Anchor = anchor;
            this.gameAtAnchor = gameAtAnchor;
            this.numerator = numerator;
            this.denominator = denominator;
        }

        /// <summary>A server time. The first leg's is long.MinValue.</summary>
        public long Start { get; }

        public long Anchor { get; }

        public double Rate => (double)numerator / denominator;

        /// <summary>Exact, and rounded down.</summary>
        public decimal GameAt(long serverTime)
        {
            // The whole product would overflow a decimal, so the seconds are divided first and their remainder is carried.
            var elapsed = serverTime - Anchor;
            var (gameSeconds, carried) = GameTime.FloorDivide((decimal)(elapsed / Nanos.Second) * numerator, denominator);
            var rest = (carried * Nanos.Second) + ((decimal)(elapsed % Nanos.Second) * numerator);
            var (gameNanos, _) = GameTime.FloorDivide(rest, denominator);
            return gameAtAnchor + (gameSeconds * Nanos.Second) + gameNanos;
        }

        public bool IsSameAs(Leg other) =>
            Start == other.Start
            && Anchor == other.Anchor
            && gameAtAnchor == other.gameAtAnchor
            && numerator == other.numerator
            && denominator == other.denominator;
    }
}
