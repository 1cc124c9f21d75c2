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

        public decimal GameAt(long serverTime) => LegAt(serverTime).GameAt(serverTime);

        public double RateAt(long serverTime) => LegAt(serverTime).Rate;

        public bool IsSameAs(Timeline other) =>
            legs.Length == other.legs.Length && legs.Zip(other.legs, (ours, theirs) => ours.IsSameAs(theirs)).All(same => same);

        private Leg LegAt(long serverTime)
        {
            var index = legs.Length - 1;
            while (index > 0 && legs[index].Start > serverTime)
            {
                index--;
            }

            return legs[index];
        }
    }
}
