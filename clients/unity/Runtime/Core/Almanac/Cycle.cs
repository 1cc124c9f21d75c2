#nullable enable

using System;

namespace Shichen
{
    /// <summary>Phases that repeat in game time, such as a moon's or a tide's.</summary>
    internal sealed class Cycle
    {
        // A daily cycle whose length is nearly whole days may show one phase at midnight for ages. The search for its
        // next change gives up after this many rounds.
        private const int MaxRoundsSearched = 64;

        // The last instants of a long cycle round to 1. This is the double just below it.
        private const double MaxProgress = 0.99999999999999989;

        private readonly Named[] phases;
        private readonly decimal[] ends;
        private readonly decimal length;
        private readonly decimal offset;
        private readonly bool isDaily;

        /// <param name="name">As it is configured.</param>
        /// <param name="phases">One or more.</param>
        /// <param name="ends">Each phase's end, from the start of the first. They rise, from above 0.</param>
        /// <param name="offset">A game time at which the first phase begins.</param>
        /// <param name="isDaily">Whether it is judged at each midnight, and kept for that day.</param>
        public Cycle(string name, Named[] phases, decimal[] ends, decimal offset, bool isDaily)
        {
            Name = name;
            this.phases = phases;
            this.ends = ends;
            length = ends[ends.Length - 1];
            this.offset = offset;
            this.isDaily = isDaily;
        }

        public string Name { get; }

        public int PhaseCount => phases.Length;

        public Named PhaseAt(GameTime time) => phases[IndexAt(JudgedAt(time))];

        public double ProgressAt(GameTime time) => Math.Min(MaxProgress, (double)ElapsedAt(JudgedAt(time)) / (double)length);

        /// <summary>The first game time after `time` with another phase.</summary>
        public decimal? NextChange(GameTime time)
        {
            if (phases.Length == 1)
            {
                return null;
            }

            var judged = JudgedAt(time);
            var current = IndexAt(judged);
            for (var round = 0; round < MaxRoundsSearched; round++)
            {
                var end = judged - ElapsedAt(judged) + ends[current];
                judged = isDaily ? FirstMidnightFrom(end) : end;
                if (IndexAt(judged) != current)
                {
                    return judged;
                }
            }

            return null;
        }

        private static decimal FirstMidnightFrom(decimal game) => new GameTime(game + Nanos.Day - 1).Midnight;

        private decimal JudgedAt(GameTime time) => isDaily ? time.Midnight : time.Midnight + time.SinceMidnight;

        // Since the first phase last began.
        private decimal ElapsedAt(decimal game)
        {
            var remainder = (game - offset) % length;
            return remainder < 0 ? remainder + length : remainder;
        }

        private int IndexAt(decimal game)
        {
            // Where no phase ends at that instant, the search gives the complement of the next end's index.
            var found = Array.BinarySearch(ends, ElapsedAt(game));
            return found >= 0 ? found + 1 : ~found;
        }
    }
}
