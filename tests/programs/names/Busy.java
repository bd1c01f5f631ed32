public class Busy {
    static long churn(long value) {
        for (int i = 0; i < 100000; i++) value = value * 31 + (value >>> 7);
        return value;
    }

    public static void main(String[] arguments) {
        long value = 1;
        for (int i = 0; i < 4000; i++) value = churn(value);
        System.out.println(ProcessHandle.current().pid() + " " + value);
    }
}
