#nullable enable

namespace Shichen
{
    /// <summary>The responses of shichen.v1.ClockService's single calls.</summary>
    internal static class Responses
    {
        public static (long ServerTime, ulong StepId) GetServerTime(byte[] response)
        {
            long? serverTime = null;
            var stepId = 0UL;
            for (var reader = new ProtoReader(response); reader.Next();)
            {
                switch (reader.Field)
                {
                    case 1: serverTime = reader.AsTimestamp(); break;
                    case 2: stepId = reader.AsUInt64(); break;
                }
            }

            return (serverTime ?? throw ProtoReader.Malformed("no server time"), stepId);
        }
    }
}
