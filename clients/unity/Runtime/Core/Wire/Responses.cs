#nullable enable

namespace Shichen
{
    /// <summary>The responses of shichen.v1.ClockService.</summary>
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

        /// <summary>One part of WatchPlan: a plan or labels. It has neither if it is a part that a later release added.</summary>
        public static (PlanMessage? Plan, Labels? Labels) WatchPlan(byte[] response)
        {
            // Of a oneof's fields, the last counts.
            (PlanMessage?, Labels?) part = (null, null);
            for (var reader = new ProtoReader(response); reader.Next();)
            {
                switch (reader.Field)
                {
                    case 1: part = (new PlanMessage(reader.AsMessage()), null); break;
                    case 2: part = (null, LabelsMessage.Read(reader.AsMessage())); break;
                }
            }

            return part;
        }
    }
}
