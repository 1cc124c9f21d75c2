namespace System.Runtime.CompilerServices;

/// <summary>The compiler knows it by name, and .NET Standard 2.0 lacks it.</summary>
[AttributeUsage(AttributeTargets.Parameter)]
internal sealed class CallerArgumentExpressionAttribute(string parameterName) : Attribute
{
    public string ParameterName { get; } = parameterName;
}
