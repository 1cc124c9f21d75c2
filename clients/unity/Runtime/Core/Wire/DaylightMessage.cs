#nullable enable

namespace Shichen
{
    /// <summary>Reads shichen.v1.Daylight.</summary>
    internal static class DaylightMessage
    {
        private const int Noon = GameTime.MinutesPerDay / 2;

        public static Daylight Read(ProtoReader reader)
        {
            // Fields 1 to 6 are in the order of the constructor's parameters.
            var minutes = new short[6];
            while (reader.Next())
            {
                if (reader.Field is >= 1 and <= 6)
                {
                    minutes[reader.Field - 1] = (short)reader.AsInt64(0, GameTime.MinutesPerDay - 1);
                }
            }

            var sunrise = minutes[4];
            var sunset = minutes[5];
            if (sunrise >= Noon || sunset <= Noon)
            {
                throw ProtoReader.Malformed("a sun that is not up at noon");
            }

            return new Daylight(minutes[0], minutes[1], minutes[2], minutes[3], sunrise, sunset);
        }
    }
}
