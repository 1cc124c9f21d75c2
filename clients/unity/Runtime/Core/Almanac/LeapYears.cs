#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;

namespace Shichen
{
    /// <summary>Which years are leap years, and how many come before a year.</summary>
    internal sealed class LeapYears
    {
        private const long MaxPeriod = 1_000_000_000;

        // The last that divides a year decides. A negative one says that it is no leap year.
        private readonly long[] rules;

        // The weights of a leap year's divisors add up to 1, and those of any other year's to 0.
        private readonly (long Divisor, long Weight)[] weights;

        private LeapYears(long[] rules, long period)
        {
            this.rules = rules;
            weights = WeightsOf(rules);
            Period = period;
        }

        /// <summary>The pattern repeats after this many years.</summary>
        public long Period { get; }

        public bool HasRules => rules.Length > 0;

        /// <summary>Null if a rule is 0, or if they repeat too seldom. Each rule fits an int.</summary>
        public static LeapYears? FromRules(long[] rules)
        {
            var period = 1L;
            foreach (var rule in rules)
            {
                period = LeastCommonMultiple(period, Math.Abs(rule));
                if (period is 0 or > MaxPeriod)
                {
                    return null;
                }
            }

            return new LeapYears(rules, period);
        }

        public bool Contains(long year)
        {
            for (var index = rules.Length - 1; index >= 0; index--)
            {
                if (year % rules[index] == 0)
                {
                    return rules[index] > 0;
                }
            }

            return false;
        }

        /// <summary>From year 0 up to `year`, which is left out. Before year 0 the count is negative.</summary>
        public long CountBefore(long year)
        {
            var count = 0L;
            foreach (var (divisor, weight) in weights)
            {
                count += weight * Exact.FloorDivide(year + divisor - 1, divisor);
            }

            return count;
        }

        private static (long Divisor, long Weight)[] WeightsOf(long[] rules)
        {
            var weights = new Dictionary<long, long>();
            foreach (var rule in rules)
            {
                // In the years that it divides, a rule cancels all earlier ones.
                foreach (var earlier in weights.ToArray())
                {
                    Add(LeastCommonMultiple(earlier.Key, Math.Abs(rule)), -earlier.Value);
                }

                if (rule > 0)
                {
                    Add(rule, 1);
                }
            }

            return weights.Where(each => each.Value != 0).Select(each => (each.Key, each.Value)).ToArray();

            void Add(long divisor, long weight)
            {
                weights.TryGetValue(divisor, out var sum);
                weights[divisor] = sum + weight;
            }
        }

        private static long LeastCommonMultiple(long first, long second) => first / GreatestCommonDivisor(first, second) * second;

        private static long GreatestCommonDivisor(long first, long second) =>
            second == 0 ? first : GreatestCommonDivisor(second, first % second);
    }
}
