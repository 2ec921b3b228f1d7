// Sends a file's bytes on a YARP port ten times a second, with no stamp. Python cannot write another version's format.
#include <fstream>
#include <iterator>
#include <string>

#include <yarp/os/all.h>

struct Bytes : yarp::os::PortWriter {
    std::string data;
    bool write(yarp::os::ConnectionWriter& connection) const override {
        connection.appendBlock(data.data(), data.size());
        return true;
    }
};

int main(int, char** arguments) {
    yarp::os::Network network;
    yarp::os::Port port;
    std::ifstream file(arguments[2], std::ios::binary);
    Bytes bytes;
    bytes.data.assign(std::istreambuf_iterator<char>(file), {});
    if (!port.open(arguments[1])) return 1;
    while (true) {
        port.write(bytes);
        yarp::os::Time::delay(0.1);
    }
}
