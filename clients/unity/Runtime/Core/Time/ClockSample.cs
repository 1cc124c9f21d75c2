#nullable enable

namespace Shichen
{
    /// <summary>Server time minus the device's clock, at one instant of the device's.</summary>
    internal readonly struct ClockSample
    {
        public ClockSample(long at, long offset)
        {
            At = at;
            Offset = offset;
        }

        public long At { get; }

        public long Offset { get; }
    }
}
