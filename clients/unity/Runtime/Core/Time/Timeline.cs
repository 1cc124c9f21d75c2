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
}
