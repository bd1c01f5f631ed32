// Writes 60,000 bytes to "stream", reads them back, and prints six.
#include <fstream>
#include <iostream>
#include <string>

int main() {
    {
        std::ofstream out("stream");
        for (int i = 0; i < 5000; i++) out << "short\n";
        out << std::string(30000, 'x');
    }
    std::ifstream in("stream");
    long count = 0;
    while (in.get() != EOF) count++;
    std::cout << count << std::endl;
}
