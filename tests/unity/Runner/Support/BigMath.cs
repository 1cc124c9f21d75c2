using System.Numerics;

namespace Shichen.Tests;

/// <summary>Arithmetic that cannot overflow, to check the package's with.</summary>
internal static class BigMath
{
    public static BigInteger FloorDivide(BigInteger dividend, BigInteger divisor)
    {
        var quotient = BigInteger.DivRem(dividend, divisor, out var remainder);
        return remainder < 0 ? quotient - 1 : quotient;
    }

    public static BigInteger Remainder(BigInteger dividend, BigInteger divisor) => dividend - (FloorDivide(dividend, divisor) * divisor);

    public static BigInteger NanosOf(UnixTime time) => ((BigInteger)time.Seconds * Nanos.Second) + time.Subsecond;
}
