#nullable enable

namespace Shichen
{
    /// <summary>Division of whole numbers that rounds down, also below zero. Each divisor is from 1 to 1e17.</summary>
    /// <remarks>Unity has no 128-bit integer, and BigInteger allocates. So large numbers are decimals, which hold 7.9e28.</remarks>
    internal static class Exact
    {
        // 10,000 years of seconds times this fits a long.
        private const long MaxSmallTerm = 10_000_000;

        public static long FloorDivide(long dividend, long divisor)
        {
            var quotient = dividend / divisor;
            return quotient * divisor > dividend ? quotient - 1 : quotient;
        }

        /// <summary>It is never negative.</summary>
        public static long Remainder(long dividend, long divisor) => dividend - (FloorDivide(dividend, divisor) * divisor);

        /// <summary>Exact for whole numbers, where plain division would round. The remainder is never negative.</summary>
        public static (decimal Quotient, long Remainder) DivideWithRemainder(decimal dividend, long divisor)
        {
            var remainder = (long)(dividend % divisor);
            if (remainder < 0)
            {
                remainder += divisor;
            }

            return ((dividend - remainder) / divisor, remainder);
        }

        /// <summary>`nanos * factor / divisor`.</summary>
        public static (decimal Quotient, long Remainder) Scale(long nanos, long factor, long divisor) =>
            Scale(nanos / Nanos.Second, nanos % Nanos.Second, factor, divisor);

        /// <summary>`(seconds * 1e9 + nanos) * factor / divisor`, for up to 10,000 years and a factor of up to 1e17.</summary>
        public static (decimal Quotient, long Remainder) Scale(long seconds, long nanos, long factor, long divisor)
        {
            if (factor <= MaxSmallTerm && divisor <= MaxSmallTerm)
            {
                return ScaleBySmallTerms(seconds, nanos, factor, divisor);
            }

            // The whole product would overflow a decimal, so the seconds are divided first and their remainder is carried.
            var (scaledSeconds, carried) = DivideWithRemainder((decimal)seconds * factor, divisor);
            var rest = ((decimal)carried * Nanos.Second) + ((decimal)nanos * factor);
            var (scaledNanos, remainder) = DivideWithRemainder(rest, divisor);
            return ((scaledSeconds * Nanos.Second) + scaledNanos, remainder);
        }

        // The same steps in longs. Most rates have small terms, and dividing decimals is much of a frame's cost on Mono.
        private static (decimal Quotient, long Remainder) ScaleBySmallTerms(long seconds, long nanos, long factor, long divisor)
        {
            var scaledSeconds = FloorDivide(seconds * factor, divisor);
            var rest = (Remainder(seconds * factor, divisor) * Nanos.Second) + (nanos * factor);
            return (((decimal)scaledSeconds * Nanos.Second) + FloorDivide(rest, divisor), Remainder(rest, divisor));
        }
    }
}
