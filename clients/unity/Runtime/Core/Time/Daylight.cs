#nullable enable

namespace Shichen
{
    /// <summary>When the light changes. All times are game time since midnight.</summary>
    internal sealed class Daylight
    {
        public static readonly Daylight Standard = new(
            3 * Nanos.Hour, 7 * Nanos.Hour, 18 * Nanos.Hour, 21 * Nanos.Hour, 210 * Nanos.Minute, 21 * Nanos.Hour);

        private const double SunPeakDegrees = 70;
        private const double MoonPeakDegrees = 60;
        private const long Noon = 12 * Nanos.Hour;

        private readonly long dawnStart;
        private readonly long dawnEnd;
        private readonly long duskStart;
        private readonly long duskEnd;
        private readonly long sunrise;
        private readonly long sunset;

        public Daylight(long dawnStart, long dawnEnd, long duskStart, long duskEnd, long sunrise, long sunset)
        {
            this.dawnStart = dawnStart;
            this.dawnEnd = dawnEnd;
            this.duskStart = duskStart;
            this.duskEnd = duskEnd;
            this.sunrise = sunrise;
            this.sunset = sunset;
        }

        public Period PeriodAt(long time) =>
            time < dawnStart || time >= duskEnd ? Period.Night
            : time < dawnEnd ? Period.Morning
            : time < duskStart ? Period.Day
            : Period.Dusk;

        public double DnFactor(long time) => PeriodAt(time) switch
        {
            Period.Morning => 1 - Progress(time, dawnStart, dawnEnd),
            Period.Day => 0,
            Period.Dusk => Progress(time, duskStart, duskEnd),
            _ => 1,
        };

        public double SunPitchDegrees(long time) => SunPeakDegrees * Arc(time, sunrise, Noon, sunset);

        // Counted from the nearest midnight, so that the night is in one piece.
        public double MoonPitchDegrees(long time) =>
            MoonPeakDegrees * Arc(time < Noon ? time : time - Nanos.Day, sunset - Nanos.Day, 0, sunrise);

        private static double Progress(long time, long start, long end) => (double)(time - start) / (end - start);

        private static double Arc(long time, long rise, long peak, long set) =>
            time <= rise || time >= set ? 0 : Progress(time, time < peak ? rise : set, peak);
    }
}
